#include "runtime/translator/traffic/replay.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "runtime/translator/traffic/access.h"
#include "runtime/translator/traffic/processor.h"

namespace rafter::runtime {
namespace {

using cachesim::line_shift;
using Kind = Access::Kind;

constexpr std::size_t most_entries = buffer_bytes / 8 + 2 * longest_run;
constexpr std::uint64_t tile_rows = 16;
constexpr std::uint64_t longest_string = std::uint64_t{1} << 36;
constexpr std::uint64_t lines_per_page = 64;
constexpr std::uint64_t sampled_line = sampled_address >> line_shift;

// An unrolled loop takes several of the source's steps on each trip, with an access for each.
[[gnu::noinline]] std::int64_t step_of(std::int64_t stride, std::uint64_t address,
                                       std::span<const std::uint64_t> of_a_trip) {
  constexpr std::int64_t shortest = 64;
  constexpr std::int64_t most_copies = 16;
  const std::int64_t length = std::abs(stride);
  std::int64_t step = length;
  for (const std::uint64_t other : length > shortest ? of_a_trip : of_a_trip.first(0)) {
    const std::int64_t gap = std::abs(static_cast<std::int32_t>(other - address) + 0L);
    if (gap >= shortest && gap < step && gap * most_copies >= length && length % gap == 0 &&
        other - address + length <= 2UL * length)
      step = gap;
  }
  return stride < 0 ? -step : step;
}

template <Coverage Chosen>
class Replay {
 public:
  // NOLINTNEXTLINE(*-member-init): the selections are filled in before they are read
  Replay(std::span<const std::uint64_t> entries, ReplayState& state)
      : entries_(entries),
        caches_(state.caches),
        state_(state),
        objects_(state.follows_objects ? &state.objects : nullptr) {}

  [[gnu::always_inline]] std::uint64_t run(Filter filter) {
    const std::size_t blocks = (entries_.size() + 63) / 64;
    filter(entries_.data(), blocks, selections_.data());
    const std::uint64_t last_block = ~0UL >> (-entries_.size() % 64);
    selections_[blocks - 1].headers &= last_block;
    std::size_t last_header = 0;
    for (std::size_t block = 0; block < blocks; ++block) {
      const std::uint64_t headers = selections_[block].headers;
      std::uint64_t chosen =
          (Chosen == Coverage::sampled ? selections_[block].sampled : ~0UL) & ~headers;
      if (block == blocks - 1) chosen &= last_block;
      for (; chosen != 0; chosen &= chosen - 1) {
        const std::uint64_t earlier = headers & (chosen ^ (chosen - 1));
        const std::size_t in_block = 64 * block + std::bit_width(earlier | 1) - 1;
        play(earlier != 0 ? in_block : last_header, 64 * block + std::countr_zero(chosen));
      }
      last_header = headers != 0 ? 64 * block + std::bit_width(headers | 1) - 1 : last_header;
    }
    advance_streams(SIZE_MAX - 1);
    return lines_;
  }

 private:
  // `address` is the first of the line that the access reaches.
  [[gnu::always_inline]] void touch(Access& access, std::uint64_t line, std::uint64_t address) {
    const bool is_sampled = Chosen == Coverage::sampled || group_of(line) == sampled_group;
    ++lines_;
    if (objects_ != nullptr && (Chosen == Coverage::exact || objects_->is_due())) {
      noted_ = &objects_->cell(access.counters, address);
      noted_->touches += Chosen == Coverage::exact
                             ? 1
                             : ObjectLedger::touches_per_note * (is_sampled ? set_groups : 1);
    }
    if (access.passes) return;
    const bool is_probed =
        Chosen == Coverage::probing || (Chosen == Coverage::piled_up && is_sampled);
    if (is_probed && (is_sampled ? state_.probed : caches_).misses_first_level(line))
      state_.detector.note_miss(access.history, line);
    if (Chosen == Coverage::probing && !is_sampled) return;
    const cachesim::Outcome outcome = caches_.access(line, access.writes);
    const cachesim::Moved& moved = outcome.moved;
    if (moved[0] == 0) return;
    if (Chosen != Coverage::sampled && !is_probed) state_.detector.note_miss(access.history, line);
    const bool counts_all = Chosen == Coverage::exact ||
                            (Chosen == Coverage::piled_up && access.history.needs_all_sets());
    const std::uint64_t weight = counts_all ? 1 : is_sampled ? set_groups : 0;
    std::uint64_t* counters = state_.counters + access.counters;
    for (std::size_t level = 0; level < moved.size(); ++level)
      counters[level] += weight * moved[level];
    for (std::size_t level = 0; level < moved.size(); ++level)
      state_.lines.past[level] += moved[level] != 0 ? weight : 0;
    if (outcome.guessed_at_l2 || outcome.guessed_at_l3) note_guess(access, outcome, weight);
    if (objects_ == nullptr || weight == 0) return;
    wire::Cell& cell = objects_->cell(access.counters, address);
    for (std::size_t level = 0; level < moved.size(); ++level)
      cell.moved[level] += weight * moved[level];
    if (moved[2] != 0) objects_->locate_if_due(cell, address);
  }

  [[gnu::always_inline]] void note_guess(const Access& access, const cachesim::Outcome& outcome,
                                         std::uint64_t weight) {
    if (state_.flushed != 0 && outcome.moved[2] != 0) {
      --state_.flushed;
      return;
    }
    const std::array guessed{outcome.guessed_at_l2 ? weight : 0,
                             outcome.guessed_at_l3 ? weight : 0};
    for (std::size_t index = 0; index < guessed.size(); ++index) {
      state_.counters[access.counters + wire::first_guess_counter + index] +=
          (access.writes ? 2 : 1) * guessed[index];
      state_.lines.guessed[index + 1] += guessed[index];
    }
  }

  [[gnu::always_inline]] void touch_range(Access& access, std::uint64_t address,
                                          std::uint64_t size) {
    const auto next = [](std::uint64_t line) {
      const std::uint64_t beyond = (line - sampled_line) % lines_per_page;
      return Chosen != Coverage::sampled || beyond < 4 ? line : line + lines_per_page - beyond;
    };
    const std::uint64_t last = (address + size - 1) >> line_shift;
    for (std::uint64_t line = next(address >> line_shift); line <= last; line = next(line + 1))
      touch(access, line, std::max(address, line << line_shift));
    if (Chosen != Coverage::sampled && objects_ != nullptr && access.writes &&
        size < cachesim::line_bytes) {
      objects_->note_write(access.counters, address, size);
    }
  }

  [[gnu::always_inline]] void play(std::size_t header, std::size_t at) {
    if (at >= next_turn_) advance_streams(at);
    if (entries_[at] - allocation_mark <= release_mark - allocation_mark && objects_ != nullptr) {
      if (entries_[at] == release_mark) return objects_->note_release(entries_[at - 1]);
      return objects_->note_small_block(entries_[at - 1], entries_[at - 3], entries_[at - 2]);
    }
    // An address of the program's can look like a header.
    const std::uint64_t first = ~entries_[header];
    if (first >= accesses.size()) return;
    Access* run = &accesses[first];
    if (run->period == 0) return;
    const std::uint64_t place = at - header - 1;
    const std::uint64_t trips =
        (std::max<std::uint64_t>(place, run->prologue) - run->prologue) * run->inverse_period >> 31;
    Access& access = run[place - trips * run->period];
    if (access.kind == Kind::plain) {
      touch_range(access, entries_[at], access.size);
      if (Chosen == Coverage::exact && noted_ != nullptr && !objects_->is_due()) noted_ = nullptr;
      if (noted_ != nullptr) vote_on_stride(access, header, at, trips != 0 ? run->period : 0);
      return;
    }
    if (access.kind == Kind::loop) return begin_streams(run, header);
    if (access.kind != Kind::operand) play_special(access, &entries_[at]);
  }

  // The access's last address is one trip back, or in the last run with the same header.
  [[gnu::noinline]] void vote_on_stride(const Access& access, std::size_t header, std::size_t at,
                                        std::size_t back) {
    constexpr std::size_t farthest = 200;
    wire::Cell& cell = *std::exchange(noted_, nullptr);
    if (!objects_->wants_vote(cell)) return;
    for (std::size_t before = 1; back == 0 && before <= std::min(header, farthest); ++before) {
      if (entries_[header - before] == entries_[header]) back = before;
    }
    if (back == 0) return;
    const auto stride = static_cast<std::int64_t>(entries_[at] - entries_[at - back]);
    cell.vote(step_of(stride, entries_[at], entries_.subspan(at - back, back)), access.size);
  }

  [[gnu::noinline]] void play_special(Access& access, const std::uint64_t* entry) {
    std::uint64_t address = *entry;
    std::uint64_t size = access.size;
    std::uint64_t rows = 1;
    if (access.kind == Kind::flush) {
      if (caches_.flush(address >> line_shift, access.writes)) ++state_.flushed;
      return;
    }
    if (access.kind == Kind::lane) {
      rows = entry[-1 - access.lanes] >> access.lanes & 1;
    } else if (access.kind == Kind::masked) {
      const std::uint64_t mask = entry[-1] & ((1UL << access.lanes) - 1);
      if (mask == 0) return;
      address += size * std::countr_zero(mask);
      size *= std::bit_width(mask) - std::countr_zero(mask);
    } else if (access.kind == Kind::string) {
      address = entry[-1];
      size *= entry[-2];
      if (size == 0 || size > longest_string) return;
    } else {
      address = entry[-1];
      rows = tile_rows;
    }
    for (; rows != 0; --rows) {
      touch_range(access, address, size);
      if (rows > 1) address += entry[-2];
    }
    if (noted_ != nullptr && access.kind != Kind::lane) noted_->vote(access.size, access.size);
    noted_ = nullptr;
  }

  [[gnu::always_inline]] std::size_t header_after(std::size_t at) const {
    std::size_t block = at / 64;
    std::uint64_t later = selections_[block].headers & ~0UL << at % 64;
    while (later == 0) {
      if (64 * ++block >= entries_.size()) return entries_.size();
      later = selections_[block].headers;
    }
    return 64 * block + std::countr_zero(later);
  }

  [[gnu::always_inline]] void begin_streams(Access* run, std::size_t header) {
    const std::size_t trigger = header + run->prologue;
    streams_ = {run, run->prologue - 1U};
    starts_ = &entries_[header + 1];
    trip_ = 0;
    trips_ = static_cast<std::int64_t>(
        (header_after(trigger) - trigger - 1) * run->inverse_period >> 31);
    next_turn_ = trips_ != 0 ? trigger + 1 : SIZE_MAX;
  }

  // Brings the streams up to the trip that entry `at` belongs to.
  [[gnu::always_inline]] void advance_streams(std::size_t at) {
    while (next_turn_ <= at) {
      const std::int64_t count =
          std::min<std::int64_t>(streams_.back().trips_per_turn, trips_ - trip_);
      const std::uint64_t* start = starts_;
      for (Access& stream : streams_) {
        const std::int64_t stride = stream.stride;
        std::uint64_t address = *start++ + trip_ * stride;
        std::uint64_t size = stream.size;
        std::int64_t pieces = count;
        if (std::abs(stride) < stream.size + 64) {
          address += std::min<std::int64_t>(stride, 0) * (count - 1);
          size += std::abs(stride) * (count - 1);
          pieces = 1;
        }
        for (; pieces != 0; --pieces, address += stride) touch_range(stream, address, size);
        if (noted_ == nullptr) continue;
        wire::Cell& cell = *std::exchange(noted_, nullptr);
        if (objects_->wants_vote(cell))
          cell.vote(step_of(stride, start[-1], {starts_, streams_.size()}), stream.size);
      }
      trip_ += count;
      next_turn_ = trip_ < trips_ ? next_turn_ + count * streams_.front().period : SIZE_MAX;
    }
  }

  std::span<const std::uint64_t> entries_;
  const cachesim::Hierarchy caches_;
  ReplayState& state_;
  ObjectLedger* const objects_;
  wire::Cell* noted_ = nullptr;  // whose touches the access in hand has raised
  std::uint64_t lines_ = 0;
  std::span<Access> streams_;
  const std::uint64_t* starts_ = nullptr;
  std::int64_t trip_ = 0;
  std::int64_t trips_ = 0;
  std::size_t next_turn_ = SIZE_MAX;  // the entry before which the streams move on
  std::array<Selection, most_entries / 64> selections_;
};

// The same code, for processors that count bits and shift in one instruction.
template <Coverage Chosen>
[[gnu::target("avx2,bmi,bmi2,lzcnt")]] std::uint64_t replay_modern(
    std::span<const std::uint64_t> entries, ReplayState& state) {
  return Replay<Chosen>(entries, state).run(choose_filter());
}

template <Coverage Chosen>
std::uint64_t replay_as(std::span<const std::uint64_t> entries, ReplayState& state) {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    return replay_modern<Chosen>(entries, state);
  return Replay<Chosen>(entries, state).run(choose_filter());
}

}  // namespace

std::uint64_t replay(std::span<const std::uint64_t> entries, Coverage coverage,
                     ReplayState& state) {
  constexpr std::array players{replay_as<Coverage::sampled>, replay_as<Coverage::probing>,
                               replay_as<Coverage::piled_up>, replay_as<Coverage::exact>};
  return entries.empty() ? 0 : players[static_cast<std::size_t>(coverage)](entries, state);
}

}  // namespace rafter::runtime
