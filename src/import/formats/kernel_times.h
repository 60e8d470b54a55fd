// Sums the launches of GPU kernels, for the formats that have times and no counters.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>

#include "import/reading.h"

namespace rafter::import {

class KernelTimes {
 public:
  explicit KernelTimes(const Input& input) : input_(input) {}

  // Returns the index of the kernel's entry. `launches.seconds` are those of all of them, and
  // `source` names where they came from.
  std::size_t add(std::string_view kernel, std::string_view device, Launches launches,
                  std::string_view source);
  // Each row of a summary, of a kernel or not: the shares tell if some rows were left out.
  void note_share(double percent, double seconds);

  bool is_empty() const { return reading_.entries.empty(); }
  Reading finish();

 private:
  const Input& input_;
  Reading reading_;
  std::unordered_map<std::string, std::size_t> entries_;
  std::string lookup_;
  double seconds_of_rows_ = 0;
  double largest_percent_ = 0;
  double seconds_of_largest_ = 0;
};

}  // namespace rafter::import
