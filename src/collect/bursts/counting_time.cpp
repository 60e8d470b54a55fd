#include "collect/bursts/counting_time.h"

#include <algorithm>

#include "collect/bursts/rescaling.h"

namespace rafter::collect {
namespace {

// A counter's way through memory, or a look-up that is predicted: some six cycles.
constexpr double most_seconds_per_count = 2.5e-9;

double shorten(AddressTime& time, double factor) {
  if (time.seconds > 0) factor = std::max(factor, time.system_seconds / time.seconds);
  time.doubtful_seconds = time.seconds * (1 - factor) / 2;
  time.seconds *= factor;
  time.thread_seconds *= factor;
  return factor;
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
    shares[address] = std::min(time.doubtful_seconds / time.seconds, most / time.thread_seconds);
  }
  const auto factor_at = [&](symbols::CodeAddress address) {
    return shares.contains(address) ? 1 - shares[address] : 1;
  };
  rescale(times, paths, factor_at, shorten);
}

}  // namespace rafter::collect
