// Sums the dispatches of AMD's profilers by kernel. A profiler that needs several passes for its
// counters repeats each dispatch, so a kernel's figure is the mean over all that were seen, times
// the number of different dispatches.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "import/reading.h"

namespace rafter::import {

// Without the suffix of its descriptor, ".kd".
std::string amd_kernel_name(std::string_view name);
// Whether it names a copy, a fill or a barrier, which the first rocprof lists among the kernels.
bool is_amd_transfer(std::string_view name);

class Dispatches {
 public:
  struct Dispatch {
    std::string_view kernel;
    std::string_view agent;
    std::string_view id;
    std::string_view start;  // in nanoseconds, and empty if unknown
    std::string_view end;
    double work_items = 0;  // NaN if unknown
    double group_size = 0;
  };

  // Without counters there is one pass, and no dispatch need be remembered.
  Dispatches(Input& input, bool has_counters) : input_(input), has_counters_(has_counters) {}

  // The counters that follow are its. It may be the same as the last.
  void begin(const Dispatch& dispatch);
  int counter(std::string_view name);
  // A repeat within one pass of one dispatch is another instance of the counter, and is added.
  void add(int counter, double value);

  Reading finish();

 private:
  struct Sum {
    double value = 0;
    double passes = 0;
    std::uint64_t last_pass = 0;
  };
  struct Totals {
    Sum seconds;
    std::unordered_map<int, Sum> counters;
  };

  double seconds_of(const Dispatch& dispatch);

  Input& input_;
  bool has_counters_;
  Reading reading_;
  std::vector<Totals> totals_;
  std::unordered_map<std::string, std::size_t> entries_;
  std::unordered_map<std::string, int> counters_;
  std::vector<std::string> names_;
  std::vector<bool> is_needed_;
  std::size_t kept_counts_ = 0;
  std::unordered_set<std::size_t> seen_;  // hashes of agent, id and kernel
  std::unordered_set<std::size_t> seen_passes_;
  std::string current_;
  std::size_t entry_ = 0;
  std::uint64_t pass_ = 0;
  bool lost_times_ = false;
};

}  // namespace rafter::import
