// Operators cover the time of GPU kernels a second time.
#pragma once

#include <map>
#include <set>

#include "model/profile.h"

namespace rafter::analysis {

// Over all ranks.
inline double summed_seconds(const Work& work) {
  return work.thread_seconds.value_or(work.seconds.value_or(0));
}

// The devices whose default rows are operators: those have counts, and their kernels have none.
std::set<int> devices_by_operator(const Profile& profile);

// What all operators together launched of each kernel, by its id.
std::map<int, Launched> launched_by_operators(const Profile& profile);

// Gives an operator the counts that were measured for its kernels, where it alone launched them.
// `sums` has the work of each kernel.
void prefer_measured(const Profile& profile, std::vector<Work>& sums);

// In byte/s, as NCCL's tests define it: over all its calls, and in the fastest.
struct BusBandwidth {
  double mean = 0;
  double best = 0;
};
std::optional<BusBandwidth> bus_bandwidth(const Kernel& row);

// The seconds of a device's kernels whose work no operator gives, but for those that communicate.
struct UnknownWork {
  std::optional<Lack> lack;  // nothing where no operator launched them
  double share = 0;
  std::vector<std::string> names;  // the longest first
};
std::vector<UnknownWork> unknown_work(const Profile& profile, int device);

}  // namespace rafter::analysis
