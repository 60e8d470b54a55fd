// The cache model: up to three set-associative levels that replace the least recently used line,
// allocate on a write, and write back. It is all inline, because it runs for every sampled access.
#pragma once

#include <emmintrin.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "cachesim/set.h"

namespace rafter::cachesim {

class Level {
 public:
  Level() = default;  // holds nothing, so that all traffic passes through it
  // Threads may share `sets` without a lock: a race costs no more than one line's place in its set.
  Level(Set* sets, std::uint32_t count, std::uint32_t ways)
      : sets_(sets), count_(count), ways_(ways) {}

  struct Found {
    bool present;
    bool dirty;
  };

  // Makes the line the most recently used of its set. Hit or miss, it takes the same branches:
  // a mispredicted one would cost more than all the rest.
  [[gnu::always_inline]] Found touch(std::uint64_t line, std::uint32_t tag, bool writes) const {
    if (ways_ == 0) return {false, false};
    constexpr std::uint64_t ones = 0x1111'1111'1111'1111;
    constexpr std::uint64_t ascending = 0xfedc'ba98'7654'3210;
    Set& set = sets_[(count_ & (count_ - 1)) == 0 ? line & (count_ - 1) : line % count_];
    const std::uint64_t order = set.order ^ ascending;
    const unsigned hits = ways_holding(set, tag);
    const std::uint32_t present = hits != 0 ? 1 : 0;
    const unsigned oldest = order >> (4 * ways_ - 4) & 15;
    const unsigned way = std::countr_zero(hits | (1 - present) << oldest);

    const std::uint64_t others = order ^ way * ones;
    const std::uint64_t places = (others - ones) & ~others & 8 * ones;
    const std::uint64_t moving = places ^ (places - 1);  // the way's place, and the newer ones
    set.order = ((order & ~moving) | (order << 4 & moving) | way) ^ ascending;
    const std::uint32_t dirty = set.dirty >> way & present;
    set.dirty = (set.dirty & ~(1U << way)) | (dirty | (writes ? 1 : 0)) << way;
    if (present == 0) set.tags[way] = tag;
    return {present != 0, dirty != 0};
  }

 private:
  // NOLINTBEGIN(portability-simd-intrinsics)
  unsigned ways_holding(const Set& set, std::uint32_t tag) const {
    const __m128i wanted = _mm_set1_epi32(static_cast<int>(tag));
    const auto* tags = reinterpret_cast<const __m128i*>(set.tags.data());
    const auto eight = [&](int first) {
      return _mm_packs_epi32(_mm_cmpeq_epi32(tags[first], wanted),
                             _mm_cmpeq_epi32(tags[first + 1], wanted));
    };
    return _mm_movemask_epi8(_mm_packs_epi16(eight(0), ways_ > 8 ? eight(2) : _mm_setzero_si128()));
  }
  // NOLINTEND(portability-simd-intrinsics)

  Set* sets_ = nullptr;
  std::uint32_t count_ = 0;
  std::uint32_t ways_ = 0;
};

// Lines moved between each level and the next: L1 and L2, L2 and L3, L3 and memory.
using Moved = std::array<std::uint32_t, 3>;

class Hierarchy {
 public:
  Hierarchy() = default;
  // `space` keeps equal addresses of different processes apart in a shared level.
  Hierarchy(const std::array<Level, 3>& levels, std::uint32_t space)
      : levels_(levels), salt_(space * 0x9e3779b1U) {}

  // A line that becomes dirty will be written back some time, if only at exit. That is charged at
  // once, and so to the access that caused it.
  [[gnu::always_inline]] Moved access(std::uint64_t line, bool write) const {
    const std::uint32_t tag = tag_of(line);
    Moved moved{};
    bool fill = true;
#pragma GCC unroll 3
    for (std::size_t index = 0; index < levels_.size(); ++index) {
      const Level::Found found = levels_[index].touch(line, tag, write);
      fill = fill && !found.present;
      write = write && !found.dirty;
      moved[index] = (fill ? 1 : 0) + (write ? 1 : 0);
      if (moved[index] == 0) break;
    }
    return moved;
  }

  // Touches the first level alone.
  bool misses_first_level(std::uint64_t line) const {
    return !levels_[0].touch(line, tag_of(line), false).present;
  }

 private:
  // Never zero, which is an empty way.
  std::uint32_t tag_of(std::uint64_t line) const {
    return (static_cast<std::uint32_t>(line + (line >> 31) * 0x2c9277b5U) + salt_) << 1 | 1;
  }

  std::array<Level, 3> levels_;
  std::uint32_t salt_ = 0;
};

}  // namespace rafter::cachesim
