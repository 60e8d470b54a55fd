#include "analysis/latency.h"

#include <algorithm>

#include "analysis/rates.h"

namespace rafter::analysis {

std::map<Level, double> served_shares(const Work& work) {
  if (work.loads.value_or(0) <= 0 || !work.l1_misses || !work.l2_misses || !work.l3_misses)
    return {};
  // Misses are sampled, and so may outnumber what reached their level.
  const double beyond_l1 = std::clamp(*work.l1_misses / *work.loads, 0.0, 1.0);
  const double beyond_l2 = std::clamp(*work.l2_misses / *work.loads, 0.0, beyond_l1);
  const double beyond_l3 = std::clamp(*work.l3_misses / *work.loads, 0.0, beyond_l2);
  return {{Level::l1, 1 - beyond_l1},
          {Level::l2, beyond_l1 - beyond_l2},
          {Level::l3, beyond_l2 - beyond_l3},
          {Level::dram, beyond_l3}};
}

std::optional<double> mean_load_latency(const Work& work, const Device& device,
                                        double remote_share) {
  constexpr double fewest_samples = 20;
  std::optional<double> mean;
  if (work.sampled_loads >= fewest_samples && work.sampled_load_cycles > 0 && work.cycles > 0 &&
      work.thread_seconds) {
    const double busy =
        *work.thread_seconds * (1 - per_second(work.system_seconds, work).value_or(0));
    return *work.sampled_load_cycles / *work.sampled_loads * busy / *work.cycles;
  }
  for (const auto& [level, share] : served_shares(work)) {
    if (share == 0) continue;
    const auto latency = std::ranges::find(device.latencies, level, &Latency::level);
    if (latency == device.latencies.end()) return std::nullopt;
    const double slowdown =
        level == Level::dram
            ? 1 + remote_share * (remote_penalty(device).value_or(RemotePenalty()).latency - 1)
            : 1;
    mean = mean.value_or(0) + share * latency->seconds * slowdown;
  }
  return mean;
}

std::optional<RemotePenalty> remote_penalty(const Device& device) {
  RemotePenalty sum{0, 0};
  double pairs = 0;
  for (const NodeLink& local : device.links) {
    for (const NodeLink& remote : device.links) {
      if (local.from != local.to || remote.from != local.from || remote.to == local.to) continue;
      if (local.latency_seconds <= 0 || remote.bandwidth <= 0) continue;
      sum.latency += remote.latency_seconds / local.latency_seconds;
      sum.transfer += local.bandwidth / remote.bandwidth;
      ++pairs;
    }
  }
  if (pairs == 0) return std::nullopt;
  return RemotePenalty{sum.latency / pairs, sum.transfer / pairs};
}

}  // namespace rafter::analysis
