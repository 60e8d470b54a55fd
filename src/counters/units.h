// The counting units (PMUs) that the kernel describes in sysfs.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace rafter::counters {

struct Encoding {
  std::uint32_t type = 0;
  std::array<std::uint64_t, 3> config{};
  std::uint64_t period = 2'000'003;  // events for each sample
  double scale = 1;                  // to lines, or to joules
};

class Unit {
 public:
  // Those called `name`, or `name` and a number: "uncore_imc" finds "uncore_imc_3". `name` may be a
  // shell's pattern.
  static std::vector<Unit> all_called(const std::filesystem::path& root, const std::string& name);

  const std::filesystem::path& folder() const { return folder_; }
  // A core unit's CPUs, which are all if this is empty; or one CPU for each of a socket's units.
  std::vector<int> cpus() const;
  // Nothing if the unit lacks the named event, or one of the fields.
  std::optional<Encoding> encode(const std::string& terms) const;

 private:
  explicit Unit(std::filesystem::path folder) : folder_(std::move(folder)) {}
  std::string text_of(const std::string& file) const;

  std::filesystem::path folder_;
};

}  // namespace rafter::counters
