#include "runtime/translator/traffic/simulator.h"

#include <algorithm>
#include <utility>

#include "runtime/common/system_call.h"
#include "runtime/translator/core/stubs.h"
#include "runtime/translator/traffic/access.h"

namespace rafter::runtime {
namespace {

constexpr std::uint64_t lines_per_drain = 8;  // what setting out on a buffer costs
constexpr std::uint32_t buffers_per_probe = 100;
constexpr std::uint32_t buffers_per_probe_if_suspect = 6;

}  // namespace

std::uint64_t Simulator::start() {
  const auto& shapes = arena::settings().caches;
  if (buffer_ == nullptr) {
    constexpr std::uint64_t period = 0x10000;
    const std::uint64_t memory = address_of(pages::allocate(3 * period));
    buffer_ = pointer_to<std::uint64_t>((memory + 2 * period) / period * period - buffer_bytes);
    sets_ = static_cast<cachesim::Set*>(
        pages::allocate((2 * shapes[0].sets + shapes[1].sets) * sizeof(cachesim::Set)));
  }
  state_.follows_objects = arena::settings().objects;
  choose_last_level();
  return address_of(buffer_);
}

void Simulator::choose_last_level() {
  const wire::Settings& settings = arena::settings();
  const auto& [first, second, last] = settings.caches;
  unsigned cpu = 0;
  if (settings.last_levels > 1) system_call(SYS_getcpu, &cpu, nullptr, nullptr);
  const std::size_t instance = settings.last_level_of_cpu[cpu % settings.last_level_of_cpu.size()];
  auto* shared =
      pointer_to<cachesim::Set>(address_of(&arena::head()) + arena::head().shared_cache) +
      instance * (last.sets + settings.directory.sets);
  using cachesim::Level;
  state_.caches = {
      {Level(sets_, first.sets, first.ways), Level(sets_ + first.sets, second.sets, second.ways),
       Level(shared, last.sets, last.ways)},
      arena::process_number(),
      Level(shared + last.sets, settings.directory.sets, settings.directory.ways)};
  state_.probed = {{Level(sets_ + first.sets + second.sets, first.sets, first.ways)},
                   arena::process_number()};
  state_.caches.enter(stage_.burst, stage_.all_fits);
}

void Simulator::enter(wire::Stage stage) {
  if (stage.burst != stage_.burst) {
    state_.flushed = 0;
    until_probe_ = 1;
  }
  stage_ = stage;
  choose_last_level();
}

Coverage Simulator::next_coverage() {
  if (arena::settings().all_sets || (stage_.burst == 0 && arena::head().exact_accesses_left > 0))
    return Coverage::exact;
  if (piled_up_buffers_ != 0) {
    --piled_up_buffers_;
    return Coverage::piled_up;
  }
  if (--until_probe_ != 0) return Coverage::sampled;
  until_probe_ = dice_.around(buffers_per_probe);
  if (arena::settings().last_levels > 1) choose_last_level();
  return Coverage::probing;
}

std::uint64_t Simulator::drain(std::uint64_t end, wire::Bank& bank) {
  state_.counters = bank.counters.data();
  objects(bank);
  const Coverage coverage = next_coverage();
  const std::uint64_t lines = replay({buffer_, pointer_to<std::uint64_t>(end)}, coverage, state_);
  state_.lines.simulated += lines + lines_per_drain;
  if (coverage != Coverage::sampled) {
    using Verdict = PileUpDetector::Verdict;
    const Verdict verdict = state_.detector.end_probe(lines);
    if (verdict == Verdict::unfair) piled_up_buffers_ = 4;
    if (verdict == Verdict::suspect) until_probe_ = dice_.around(buffers_per_probe_if_suspect);
  }
  if (coverage == Coverage::exact && !arena::settings().all_sets) {
    arena::head().exact_accesses_left -= static_cast<std::int64_t>(lines);
  }
  return address_of(buffer_);
}

std::uint64_t Simulator::drain_heap_events(std::uint64_t end, wire::Bank& bank) {
  ObjectLedger& ledger = objects(bank);
  for (const std::uint64_t* entry = buffer_; address_of(entry) != end; ++entry) {
    if (*entry == release_mark) ledger.note_release(entry[-1]);
    if (*entry == allocation_mark) ledger.note_small_block(entry[-1], entry[-3], entry[-2]);
  }
  return address_of(buffer_);
}

}  // namespace rafter::runtime
