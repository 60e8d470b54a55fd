#include "collect/bursts/times.h"

#include <algorithm>

#include "collect/bursts/counting_time.h"
#include "collect/bursts/rescaling.h"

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

void estimate_times(const BurstFindings& findings, CountFacts& counts, symbols::Catalog& catalog,
                    TimeFacts& times, CallPaths& paths) {
  take_out_counting(findings, counts, catalog, times, paths);
  const double of_generated = factor_for(findings.generated().traced_share);
  const auto factor_at = [&](CodeAddress address) -> double {
    if (address == symbols::generated_code) return of_generated;
    const auto counted = counts.by_address.find(address);
    if (counted == counts.by_address.end() || counted->second.is_sum) return 1;
    return factor_for(
        findings.traced_share(address, static_cast<double>(counted->second.executions)));
  };
  rescale(times, paths, factor_at, stretch);
  double own_seconds = 0;
  for (const auto& [address, time] : times.by_address)
    own_seconds += time.seconds - time.system_seconds;
  doubt_the_rest(findings, own_seconds, counts);
}

}  // namespace rafter::collect
