#include "collect/bursts/rescaling.h"

namespace rafter::collect {

void rescale(TimeFacts& times, CallPaths& paths,
             const std::function<double(symbols::CodeAddress)>& factor_at, Scale scale) {
  const auto apply = [&](AddressTime& time, double factor, auto& ranks, const auto& key) {
    if (factor == 1) return;
    const double whole = scale(time, factor);
    if (!ranks.contains(key)) return;
    for (auto& [rank, seconds] : ranks[key]) seconds *= whole;
  };
  for (auto& [address, time] : times.by_address)
    apply(time, factor_at(address), times.rank_seconds, address);
  for (CallPaths::Node& node : paths.nodes()) {
    if (node.time.thread_seconds + node.time.waiting_seconds <= 0) continue;
    if (const double factor = factor_at(node.address); factor != 1) scale(node.time, factor);
  }
  std::map<int, std::pair<double, double>> sums;  // of each region, before and after
  for (auto& [place, seconds] : times.in_region) {
    sums[place.first].first += seconds;
    sums[place.first].second += seconds *= factor_at(place.second);
  }
  for (const auto& [region, sum] : sums) {
    if (sum.first > 0)
      apply(times.by_region[region], sum.second / sum.first, times.region_rank_seconds, region);
  }
}

}  // namespace rafter::collect
