// The marked regions of one pass: a tree of names that every process adds to.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace rafter::wire {

// The sizes with which the markers of rafter.h call `swab`.
inline constexpr long begin_marker = -7001;
inline constexpr long end_marker = -7002;

// Where a thread is: the index of a region, 0 outside all, plus `in_function` if it is also inside
// the function that --region names.
using Whereabouts = std::uint32_t;
inline constexpr Whereabouts most_regions = 1024;
inline constexpr Whereabouts in_function = most_regions;

struct Region {
  std::uint32_t parent;
  std::atomic<std::uint32_t> first_child;
  std::uint32_t next_sibling;
  std::atomic<bool> begun_by_workers;
  std::atomic<bool> left_open;
  std::atomic<bool> ended_unopened;
  std::array<char, 241> name;  // cut off if longer
};

struct RegionTable {
  std::atomic<std::uint32_t> added;
  std::atomic<bool> overflowed;
  std::array<Region, most_regions> regions;
};

}  // namespace rafter::wire
