// Sums and ratios of one piece of work. Each is unknown if a figure that it needs is.
#pragma once

#include <optional>
#include <vector>

#include "model/work.h"

namespace rafter::analysis {

inline constexpr double warp_size = 32;

// The precision with the most operations, if there are any.
std::optional<Precision> main_precision(const Work& work);

// The seconds that its amounts took, which are one if the source gave only rates.
std::optional<double> duration(const Work& work);
std::optional<double> per_second(std::optional<double> amount, const Work& work);

// FLOPs per byte. Infinite if no byte moved; unknown if there are no FLOPs.
std::optional<double> intensity(const Work& work, Level level);

// The share of FLOPs that vector and tile instructions did.
std::optional<double> vectorised_share(const Work& work);

// How many threads worked at once, on average.
double concurrency(const Work& work);

// The standard error of the seconds, with what counting may have changed, as a fraction of them.
std::optional<double> time_error(const Work& work);
// The error of bytes that were estimated from bursts, as a fraction of them and at most 1.
std::optional<double> bytes_error(const Work& work, Level level);

// The work of each node of a tree (kernels or callers) with that of all nodes under it that are on
// its device.
template <class Node>
std::vector<Work> inclusive_work(const std::vector<Node>& nodes) {
  std::vector<Work> sums(nodes.size());
  for (std::size_t index = nodes.size(); index-- > 0;) {
    const Work& self = nodes[index].self;
    sums[index] += self;
    // A caller's counts may be sure where the division among its callees is not.
    if (std::is_same_v<Node, CallNode> && self.method.flops) {
      sums[index].method.flops = self.method.flops;
      for (const auto& [level, method] : self.method.bytes)
        sums[index].method.bytes[level] = method;
    }
    const auto parent = nodes[index].parent;
    if (parent && nodes[*parent - 1].device == nodes[index].device)
      sums[*parent - 1] += sums[index];
  }
  return sums;
}

}  // namespace rafter::analysis
