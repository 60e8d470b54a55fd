// Which of the program's memory lies in huge pages.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace rafter::collect {

class PageSizes {
 public:
  // Asks the system, unless that was done too lately for what it costs.
  void look_at(int process);
  // Text in the format of /proc/PID/smaps.
  void read(std::string_view smaps);

  // Whether most of what is resident of its mapping does.
  bool is_huge(std::uint64_t address) const;

 private:
  std::map<std::uint64_t, std::uint64_t> huge_;  // from the end of each such mapping to its start
  double next_look_ = 0;
};

}  // namespace rafter::collect
