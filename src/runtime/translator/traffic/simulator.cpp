#include "runtime/translator/traffic/simulator.h"

#include <algorithm>
#include <bit>

#include "runtime/translator/core/stubs.h"
#include "runtime/translator/traffic/filter.h"

namespace rafter::runtime {
namespace {

using cachesim::line_shift;

constexpr std::uint32_t buffers_per_probe = 96;
constexpr std::uint16_t misses_per_verdict = 384;
constexpr int fewest_even_groups = 14;
constexpr std::uint64_t tile_rows = 16;
constexpr std::uint64_t longest_string = std::uint64_t{1} << 36;

Filter filter;

unsigned group_of(std::uint64_t line) { return (line >> 2) % set_groups; }

}  // namespace

std::uint64_t Simulator::start() {
  filter = choose_filter();
  const auto& shapes = arena::settings().caches;
  const std::size_t first_ways = std::size_t{shapes[0].sets} * shapes[0].ways;
  if (buffer_ == nullptr) {
    constexpr std::uint64_t period = 0x10000;
    const std::uint64_t memory = address_of(arena::private_pages(3 * period));
    buffer_ = pointer_to<std::uint64_t>((memory + 2 * period) / period * period - buffer_bytes);
    ways_ = static_cast<cachesim::Way*>(arena::private_pages(
        (first_ways + std::size_t{shapes[1].sets} * shapes[1].ways) * sizeof(cachesim::Way)));
  }
  auto* shared = pointer_to<cachesim::Way>(address_of(&arena::head()) + arena::head().shared_cache);
  caches_ = {{cachesim::Level(ways_, shapes[0].sets, shapes[0].ways),
              cachesim::Level(ways_ + first_ways, shapes[1].sets, shapes[1].ways),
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
  const std::uint32_t interval = 16U << std::min(stacks_++ / 512, 7U);
  return until_stack_ = around(interval);
}

void Simulator::learn(Access& access, std::uint64_t line, bool missed) {
  if (access.piles_up) piled_up_buffers_ = 4;
  ++access.probed;
  if (missed) {
    ++access.misses;
    access.groups_missed |= 1U << group_of(line);
  }
  const bool misses_often = access.misses == misses_per_verdict;
  if (!misses_often && access.probed < 10 * misses_per_verdict) return;
  access.piles_up = misses_often && std::popcount(access.groups_missed) < fewest_even_groups;
  access.probed = access.misses = access.groups_missed = 0;
}

template <Simulator::Mode Chosen>
inline void Simulator::touch(Access& access, std::uint64_t address, std::uint64_t size) {
  const std::uint64_t last = (address + size - 1) >> line_shift;
  for (std::uint64_t line = address >> line_shift; line <= last; ++line) {
    const bool is_sampled = group_of(line) == sampled_group;
    if (Chosen == Mode::sampled && !is_sampled) continue;
    if (Chosen == Mode::probing && !is_sampled) {
      learn(access, line, caches_.misses_first_level(line));
      continue;
    }
    const cachesim::Moved moved = caches_.access(line, access.writes);
    if (Chosen != Mode::sampled) learn(access, line, moved[0] != 0);
    if (moved[0] == 0) continue;
    const bool counts_all = Chosen == Mode::exact || (Chosen == Mode::piled_up && access.piles_up);
    const std::uint64_t weight = counts_all ? 1 : is_sampled ? set_groups : 0;
    for (std::size_t level = 0; level < moved.size(); ++level) {
      counters_[access.counters + level] += weight * moved[level];
    }
  }
}

template <Simulator::Mode Chosen>
inline void Simulator::simulate_entry(Access& access, const std::uint64_t* entry) {
  std::uint64_t address = *entry;
  std::uint64_t size = access.size;
  if (access.kind != Access::Kind::plain) [[unlikely]] {
    if (access.kind == Access::Kind::operand) return;
    if (access.kind == Access::Kind::lane && (entry[-1 - access.lanes] >> access.lanes & 1) == 0) return;
    if (access.kind == Access::Kind::masked) {
      const std::uint64_t mask = entry[-1] & ((1UL << access.lanes) - 1);
      if (mask == 0) return;
      address += size * std::countr_zero(mask);
      size *= std::bit_width(mask) - std::countr_zero(mask);
    } else if (access.kind == Access::Kind::string) {
      address = entry[-1];
      size *= entry[-2];
      if (size == 0 || size > longest_string) return;
    } else if (access.kind == Access::Kind::tile) {
      for (std::uint64_t row = 0; row < tile_rows; ++row) {
        touch<Chosen>(access, entry[-1] + row * entry[-2], size);
      }
      return;
    }
  }
  touch<Chosen>(access, address, size);
}

template <Simulator::Mode Chosen>
void Simulator::simulate(std::size_t count) {
  std::array<Selection, (buffer_bytes / 8 + longest_run) / 64 + 1> selections;  // NOLINT(*-init)
  const std::size_t blocks = (count + 63) / 64;
  filter(buffer_, blocks, selections.data());
  std::size_t last_header = 0;
  for (std::size_t block = 0; block < blocks; ++block) {
    const std::uint64_t headers = selections[block].headers;
    std::uint64_t chosen = (Chosen == Mode::sampled ? selections[block].sampled : ~0UL) & ~headers;
    if (count - 64 * block < 64) chosen &= (1UL << count % 64) - 1;
    for (; chosen != 0; chosen &= chosen - 1) {
      const std::size_t at = 64 * block + std::countr_zero(chosen);
      const std::uint64_t earlier = headers & (chosen ^ (chosen - 1));
      const std::size_t header = earlier != 0 ? 64 * block + std::bit_width(earlier) - 1 : last_header;
      // An address of the program's can look like a header.
      const std::uint64_t first = ~buffer_[header];
      if (first >= accesses.size() || accesses[first].run_length == 0) continue;
      auto place = static_cast<std::uint32_t>(at - header - 1);
      if (place >= accesses[first].run_length) place %= accesses[first].run_length;
      simulate_entry<Chosen>(accesses[first + place], buffer_ + at);
    }
    if (headers != 0) last_header = 64 * block + std::bit_width(headers) - 1;
  }
}

Simulator::Mode Simulator::next_mode(std::size_t entries) {
  if (arena::settings().all_sets) return Mode::exact;
  if (auto& left = arena::head().exact_accesses_left; left > 0) {
    left -= static_cast<std::int64_t>(entries);
    return Mode::exact;
  }
  if (piled_up_buffers_ != 0) {
    --piled_up_buffers_;
    return Mode::piled_up;
  }
  if (--until_probe_ != 0) return Mode::sampled;
  until_probe_ = around(buffers_per_probe);
  return Mode::probing;
}

std::uint64_t Simulator::drain(std::uint64_t end, std::uint64_t* counters) {
  counters_ = counters;
  const std::size_t count = pointer_to<std::uint64_t>(end) - buffer_;
  switch (next_mode(count)) {
    case Mode::sampled:
      simulate<Mode::sampled>(count);
      break;
    case Mode::probing:
      simulate<Mode::probing>(count);
      break;
    case Mode::piled_up:
      simulate<Mode::piled_up>(count);
      break;
    case Mode::exact:
      simulate<Mode::exact>(count);
      break;
  }
  return address_of(buffer_);
}

}  // namespace rafter::runtime
