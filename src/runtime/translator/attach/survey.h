// What a process has mapped before the translator came. All of it needs the RuntimeLock.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace rafter::runtime {

// A line of /proc/self/maps.
struct Area {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  int protection = 0;
  bool shared = false;
  std::uint64_t offset = 0;
  std::uint64_t inode = 0;
  std::string path;
  auto operator<=>(const Area&) const = default;
};
std::vector<Area> read_areas();

// Brings the map of code up to date. Only what has changed since the last call costs time.
void survey_code(const std::vector<Area>& areas);

// Makes an object of each area, or of each large heap block, that has no owner yet.
void survey_data(const std::vector<Area>& areas, std::span<const std::uint64_t> stack_pointers);

}  // namespace rafter::runtime
