#include "collect/bursts/times.h"

#include <algorithm>

#include "collect/bursts/counting_time.h"

namespace rafter::collect {
namespace {

using symbols::CodeAddress;

// No sample stands for more than this many times its own time.
constexpr double largest_factor = 4;

double factor_for(double traced_share) {
  return 1 / std::max(1 - traced_share, 1 / largest_factor);
}
double left_over(double traced_share) { return 1 - (1 - traced_share) * factor_for(traced_share); }

double own_share(const AddressTime& time) {
  return time.seconds > 0 ? 1 - time.system_seconds / time.seconds : 1;
}

// Returns what that did to its seconds.
double stretch(AddressTime& time, double factor) {
  const double whole = 1 + (factor - 1) * own_share(time);
  // The more that is made of the samples, the likelier the bursts' work differed from theirs.
  time.doubtful_seconds =
      factor * time.doubtful_seconds + time.seconds * (whole - 1) * (1 - 1 / factor) / 2;
  time.seconds *= whole;
  time.thread_seconds *= whole;
  time.waiting_seconds *= factor;
  return whole;
}

class Factors {
 public:
  Factors(const BurstFindings& findings, const CountFacts& counts)
      : findings_(findings),
        counts_(counts),
        of_generated_(factor_for(findings.generated().traced_share)) {}

  double at(CodeAddress address) const {
    if (address == symbols::generated_code) return of_generated_;
    const auto counted = counts_.by_address.find(address);
    if (counted == counts_.by_address.end() || counted->second.is_sum) return 1;
    return factor_for(
        findings_.traced_share(address, static_cast<double>(counted->second.executions)));
  }

 private:
  const BurstFindings& findings_;
  const CountFacts& counts_;
  double of_generated_;
};

void stretch_regions(const Factors& factors, TimeFacts& times) {
  std::map<int, std::pair<double, double>> sums;  // before and after
  for (auto& [place, seconds] : times.in_region) {
    sums[place.first].first += seconds;
    sums[place.first].second += seconds *= factors.at(place.second);
  }
  for (const auto& [region, sum] : sums) {
    if (sum.first <= 0) continue;
    const double whole = stretch(times.by_region[region], sum.second / sum.first);
    if (!times.region_rank_seconds.contains(region)) continue;
    for (auto& [rank, seconds] : times.region_rank_seconds[region]) seconds *= whole;
  }
}

// Work that no sample stands for is priced at the run's mean.
void doubt_the_rest(const BurstFindings& findings, double seconds, CountFacts& counts) {
  double covered = 1;
  for (auto& [address, counted] : counts.by_address) {
    const auto executions = static_cast<double>(counted.executions);
    const double rest = counted.is_sum ? 0 : left_over(findings.traced_share(address, executions));
    covered += executions * (1 - rest);
    counted.doubtful_seconds = static_cast<float>(executions * rest);
  }
  const double generated = counts.generated.instructions.value_or(0);
  const double rest = generated * left_over(findings.generated().traced_share);
  const double price = seconds / (covered + generated - rest);
  for (auto& [address, counted] : counts.by_address)
    counted.doubtful_seconds *= static_cast<float>(price);
  if (rest > 0) counts.generated.doubtful_seconds = rest * price;
}

}  // namespace

void estimate_times(const BurstFindings& findings, CountFacts& counts, TimeFacts& times,
                    CallPaths& paths) {
  take_out_counting(findings, counts, times, paths);
  const Factors factors(findings, counts);
  double own_seconds = 0;
  for (auto& [address, time] : times.by_address) {
    const double whole = stretch(time, factors.at(address));
    own_seconds += time.seconds - time.system_seconds;
    if (!times.rank_seconds.contains(address)) continue;
    for (auto& [rank, seconds] : times.rank_seconds[address]) seconds *= whole;
  }
  for (CallPaths::Node& node : paths.nodes()) {
    if (node.time.thread_seconds + node.time.waiting_seconds > 0)
      stretch(node.time, factors.at(node.address));
  }
  stretch_regions(factors, times);
  doubt_the_rest(findings, own_seconds, counts);
}

}  // namespace rafter::collect
