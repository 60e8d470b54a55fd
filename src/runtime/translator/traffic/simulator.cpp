#include "runtime/translator/traffic/simulator.h"

#include <algorithm>

#include "runtime/translator/core/stubs.h"
#include "runtime/translator/traffic/access.h"

namespace rafter::runtime {
namespace {

constexpr std::uint32_t buffers_per_probe = 160;

}  // namespace

std::uint64_t Simulator::start() {
  const auto& shapes = arena::settings().caches;
  if (buffer_ == nullptr) {
    constexpr std::uint64_t period = 0x10000;
    const std::uint64_t memory = address_of(arena::private_pages(3 * period));
    buffer_ = pointer_to<std::uint64_t>((memory + 2 * period) / period * period - buffer_bytes);
    sets_ = static_cast<cachesim::Set*>(
        arena::private_pages((shapes[0].sets + shapes[1].sets) * sizeof(cachesim::Set)));
  }
  auto* shared = pointer_to<cachesim::Set>(address_of(&arena::head()) + arena::head().shared_cache);
  state_.caches = {{cachesim::Level(sets_, shapes[0].sets, shapes[0].ways),
                    cachesim::Level(sets_ + shapes[0].sets, shapes[1].sets, shapes[1].ways),
                    cachesim::Level(shared, shapes[2].sets, shapes[2].ways)},
                   arena::process_number()};
  return address_of(buffer_);
}

// Intervals vary, so that they cannot fall in step with the program's own period.
std::uint32_t Simulator::around(std::uint32_t mean) {
  random_ = random_ * 1664525 + 1013904223;
  return mean / 2 + 1 + (random_ >> 8) % (mean - 1);
}

std::uint64_t Simulator::work_due() {
  if (--until_stack_ != 0) return 0;
  return until_stack_ = around(16U << std::min(stacks_++ / 256, 7U));
}

Coverage Simulator::next_coverage() {
  if (arena::settings().all_sets || arena::head().exact_accesses_left > 0) return Coverage::exact;
  if (piled_up_buffers_ != 0) {
    --piled_up_buffers_;
    return Coverage::piled_up;
  }
  if (--until_probe_ != 0) return Coverage::sampled;
  until_probe_ = around(buffers_per_probe);
  return Coverage::probing;
}

std::uint64_t Simulator::drain(std::uint64_t end, wire::Bank& bank) {
  state_.counters = bank.counters.data();
  state_.objects.use(bank);
  if (end == address_of(buffer_)) return end;
  const Coverage coverage = next_coverage();
  const std::uint64_t lines = replay({buffer_, pointer_to<std::uint64_t>(end)}, coverage, state_);
  if (coverage != Coverage::sampled && state_.detector.end_probe(lines)) piled_up_buffers_ = 4;
  if (coverage == Coverage::exact && !arena::settings().all_sets) {
    arena::head().exact_accesses_left -= static_cast<std::int64_t>(lines);
  }
  return address_of(buffer_);
}

}  // namespace rafter::runtime
