#include "collect/bursts/counting_time.h"

#include <algorithm>

namespace rafter::collect {
namespace {

// A counter's way through memory, or a look-up that is predicted: some six cycles.
constexpr double most_seconds_per_count = 2.5e-9;

void shorten(AddressTime& time, double share) {
  if (time.seconds > 0) share = std::min(share, 1 - time.system_seconds / time.seconds);
  time.doubtful_seconds = time.seconds * share / 2;
  time.seconds *= 1 - share;
  time.thread_seconds *= 1 - share;
}

void shorten(std::map<int, double>& by_rank, double share) {
  for (auto& [rank, seconds] : by_rank) seconds *= 1 - share;
}

}  // namespace

void take_out_counting(const BurstFindings& findings, const CountFacts& counts, TimeFacts& times,
                       CallPaths& paths) {
  std::map<symbols::CodeAddress, double> shares;
  for (auto& [address, time] : times.by_address) {
    const auto counted = counts.by_address.find(address);
    if (time.doubtful_seconds <= 0 || time.thread_seconds <= 0 ||
        counted == counts.by_address.end())
      continue;
    const auto executions = static_cast<double>(counted->second.executions);
    const double most =
        most_seconds_per_count * executions * (1 - findings.traced_share(address, executions));
    const double share = shares[address] =
        std::min(time.doubtful_seconds / time.seconds, most / time.thread_seconds);
    shorten(time, share);
    if (times.rank_seconds.contains(address)) shorten(times.rank_seconds[address], share);
  }
  for (CallPaths::Node& node : paths.nodes()) {
    if (shares.contains(node.address)) shorten(node.time, shares[node.address]);
  }
  std::map<int, std::pair<double, double>> by_region;  // what is taken, and of how much
  for (auto& [place, seconds] : times.in_region) {
    const double taken = shares.contains(place.second) ? seconds * shares[place.second] : 0;
    by_region[place.first].first += taken;
    by_region[place.first].second += seconds;
    seconds -= taken;
  }
  for (const auto& [region, sum] : by_region) {
    if (sum.second <= 0) continue;
    shorten(times.by_region[region], sum.first / sum.second);
    if (times.region_rank_seconds.contains(region))
      shorten(times.region_rank_seconds[region], sum.first / sum.second);
  }
}

}  // namespace rafter::collect
