// Which events to count on which processor, as data/chips.toml says. That file has the form.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rafter::counters {

struct ChipEvent {
  std::string name;   // as the formulas know it
  std::string unit;   // the PMU in sysfs, without any number after it
  std::string terms;  // "event=0xc7,umask=0x01,period=2000003", or the name of one of the PMU's own
  std::string libpfm_name;  // empty if libpfm4 does not have it
  bool socket_wide = false;
};

struct Chip {
  std::string name;
  std::vector<std::string> ids;
  std::string libpfm_name;
  std::vector<ChipEvent> events;

  // `id` is "VENDOR-FAMILY-MODEL", the numbers in hexadecimal.
  bool is(const std::string& id) const;
};

// Those whose id is "*" come last. Throws Error.
std::vector<Chip> read_chips(const std::filesystem::path& table);

// From the text of /proc/cpuinfo. For Arm it is "arm-IMPLEMENTER-PART".
std::string chip_id(const std::string& cpuinfo);

}  // namespace rafter::counters
