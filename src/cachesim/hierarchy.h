// The cache model: up to three levels that allocate on a write, and write back.
//
// A victim L3 holds only what an L2 has evicted. Beside it stands a directory of the lines that are
// in some core's L2, because one core's miss is then served by another, and not by memory.
#pragma once

#include <array>
#include <cstdint>

#include "cachesim/level.h"

namespace rafter::cachesim {

// Lines moved between each level and the next: L1 and L2, L2 and L3, L3 and memory.
using Moved = std::array<std::uint32_t, 3>;

struct Outcome {
  Moved moved{};
  // Whether what passed L2, and what passed L3, rests on content from an earlier epoch.
  bool guessed_at_l2 = false;
  bool guessed_at_l3 = false;
};

class Hierarchy {
 public:
  Hierarchy() = default;
  // `space` keeps equal addresses of different processes apart in a shared level. With a
  // `directory`, the last level is a victim cache.
  Hierarchy(const std::array<Level, 3>& levels, std::uint32_t space, Level directory = {})
      : levels_(levels), directory_(directory), salt_(space * 0x9e3779b1U) {}

  // With `all_fits`, nothing is thought to have left L3 since the last epoch.
  void enter(std::uint16_t epoch, bool all_fits) {
    levels_[1].enter(epoch);
    levels_[2].enter(epoch);
    all_fits_ = all_fits;
  }

  // A line that becomes dirty will be written back some time, if only at exit. That is charged at
  // once, and so to the access that caused it.
  [[gnu::always_inline]] Outcome access(std::uint64_t line, bool write) const {
    const std::uint32_t tag = tag_of(line);
    Outcome outcome;
    if (levels_[0].is_newest(tag >> 1, tag, write)) return outcome;
    bool fill = true;
    const auto passes = [&](const Level::Found& found, std::uint32_t& moved) {
      fill = fill && !found.present;
      write = write && !found.dirty;
      moved = (fill ? 1 : 0) + (write ? 1 : 0);
      return moved != 0;
    };
    if (!passes(levels_[0].touch(tag >> 1, tag, write), outcome.moved[0])) return outcome;
    const Level::Found second = levels_[1].touch(tag >> 1, tag, write);
    outcome.guessed_at_l2 = second.guessed;
    outcome.guessed_at_l3 = second.guessed && second.present && !all_fits_;
    if (!passes(second, outcome.moved[1])) return outcome;
    const Level::Found third = directory_.exists() ? exchange(tag, write, second.evicted)
                                                   : levels_[2].touch(tag >> 1, tag, write);
    passes(third, outcome.moved[2]);
    outcome.guessed_at_l3 =
        outcome.guessed_at_l3 || (third.guessed && !(third.present && all_fits_));
    return outcome;
  }

  // As `clflush` does; or with `keeps`, as `clwb` does. Returns whether a line was removed.
  bool flush(std::uint64_t line, bool keeps) const {
    const std::uint32_t tag = tag_of(line);
    bool removed = false;
    for (const Level& level : {levels_[0], levels_[1], levels_[2], directory_}) {
      level.clean(tag >> 1, tag);
      removed = (!keeps && level.take(tag >> 1, tag).present) || removed;
    }
    return removed;
  }

  // Touches the first level alone.
  bool misses_first_level(std::uint64_t line) const {
    const std::uint32_t tag = tag_of(line);
    return !levels_[0].is_newest(tag >> 1, tag, false) &&
           !levels_[0].touch(tag >> 1, tag, false).present;
  }

 private:
  // Never zero, which is an empty way. It also chooses the set, and keeps the line's place in its
  // page.
  std::uint32_t tag_of(std::uint64_t line) const {
    return static_cast<std::uint32_t>(line + (((line >> 31) * 0x2c9277b5U + salt_) << 6)) << 1 | 1;
  }

  // Brings a line into an L2 that has evicted another. Beyond L2, dirty means that the write-back
  // to memory has been charged, and so it goes with the line.
  [[gnu::always_inline]] Level::Found exchange(std::uint32_t tag, bool write,
                                               std::uint32_t evicted) const {
    const Level::Found kept = levels_[2].take(tag >> 1, tag);
    if (evicted != 0) {
      if (const Level::Found held = directory_.take(evicted >> 1, evicted); held.present)
        levels_[2].touch(evicted >> 1, evicted, held.dirty);
    }
    const Level::Found held = directory_.touch(tag >> 1, tag, write || kept.dirty);
    if (held.evicted != 0) levels_[2].touch(held.evicted >> 1, held.evicted, held.evicted_dirty);
    return held.present ? held : kept;
  }

  std::array<Level, 3> levels_;
  Level directory_;
  std::uint32_t salt_ = 0;
  bool all_fits_ = false;
};

}  // namespace rafter::cachesim
