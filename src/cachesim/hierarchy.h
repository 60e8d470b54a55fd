// The cache model: up to three set-associative levels that replace the least recently used line,
// allocate on a write, and write back. It is all inline, because it runs for every sampled access.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace rafter::cachesim {

inline constexpr unsigned line_shift = 6;
inline constexpr std::uint64_t line_bytes = 1U << line_shift;

// A way holds a line's tag and, in its lowest bit, whether it is dirty. Zero is an empty way.
using Way = std::uint32_t;

class Level {
 public:
  Level() = default;  // holds nothing, so that all traffic passes through it
  // `storage` is `sets * ways` zeroed ways. Threads may share it without a lock: a race costs no
  // more than one line's place in its set.
  Level(Way* storage, std::uint32_t sets, std::uint32_t ways)
      : storage_(storage), sets_(sets), ways_(ways) {}

  struct Found {
    bool present;
    bool dirty;
  };

  // Makes the line the most recently used of its set.
  Found touch(std::uint64_t line, Way tag, bool dirty) const {
    if (ways_ == 0) return {false, false};
    Way* set = storage_ + ways_ * ((sets_ & (sets_ - 1)) == 0 ? line & (sets_ - 1) : line % sets_);
    Way moved = tag | (dirty ? 1 : 0);
    for (std::uint32_t way = 0; way < ways_; ++way) {
      const Way held = set[way];
      set[way] = moved;
      if ((held & ~Way{1}) == tag) {
        set[0] |= held & 1;
        return {true, (held & 1) != 0};
      }
      moved = held;
    }
    return {false, false};
  }

  std::uint32_t sets() const { return sets_; }

 private:
  Way* storage_ = nullptr;
  std::uint32_t sets_ = 0;
  std::uint32_t ways_ = 0;
};

// Lines moved between each level and the next: L1 and L2, L2 and L3, L3 and memory.
using Moved = std::array<std::uint32_t, 3>;

class Hierarchy {
 public:
  Hierarchy() = default;
  // `space` keeps equal addresses of different processes apart in a shared level.
  Hierarchy(const std::array<Level, 3>& levels, std::uint32_t space)
      : levels_(levels), salt_(space * 0x9e3779b2U) {}

  // A line that becomes dirty will be written back some time, if only at exit. That is charged at
  // once, and so to the access that caused it.
  Moved access(std::uint64_t line, bool write) const {
    const Way tag = tag_of(line);
    Moved moved{};
    bool fill = true;
    for (std::size_t index = 0; index < levels_.size() && (fill || write); ++index) {
      const Level::Found found = levels_[index].touch(line, tag, write);
      fill = fill && !found.present;
      write = write && !found.dirty;
      moved[index] = (fill ? 1 : 0) + (write ? 1 : 0);
    }
    return moved;
  }

  // Touches the first level alone.
  bool misses_first_level(std::uint64_t line) const {
    return !levels_[0].touch(line, tag_of(line), false).present;
  }

 private:
  Way tag_of(std::uint64_t line) const {
    const Way tag = static_cast<Way>((line ^ (line >> 31) * 0x2c9277b5U) << 1) ^ salt_;
    return tag == 0 ? 2 : tag;
  }

  std::array<Level, 3> levels_;
  Way salt_ = 0;
};

}  // namespace rafter::cachesim
