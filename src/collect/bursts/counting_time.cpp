#include "collect/bursts/counting_time.h"

#include <algorithm>

#include "collect/bursts/rescaling.h"
#include "coresim/simulator.h"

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

// A wrong guess is paid for at the start of a block, where its counter is. So no function is left
// with less time than the model of the core, which is seldom too slow, gives it.
void spare_modelled_time(const BurstFindings& findings, const CountFacts& counts,
                         const TimeFacts& times, symbols::Catalog& catalog,
                         std::map<symbols::CodeAddress, double>& shares) {
  struct Sums {
    double spare = 0;
    double taken = 0;
  };
  std::map<const symbols::Function*, Sums> functions;
  const auto sums_at = [&](symbols::CodeAddress address) -> Sums& {
    return functions[&catalog[address.module].function_at(address.offset)];
  };
  for (const auto& [address, counted] : counts.by_address) {
    if (counted.finding == nullptr) continue;
    const auto executions = static_cast<double>(counted.executions);
    sums_at(address).spare -= executions * (1 - findings.traced_share(address, executions)) *
                              counted.finding->modelled.without(Lifted::nothing);
  }
  for (const auto& [address, time] : times.by_address) {
    if (time.seconds <= 0 || !counts.by_address.contains(address)) continue;
    sums_at(address).spare += time.thread_seconds * (1 - time.system_seconds / time.seconds);
    if (shares.contains(address)) sums_at(address).taken += shares[address] * time.thread_seconds;
  }
  for (auto& [address, share] : shares) {
    const Sums& sums = sums_at(address);
    if (sums.taken > 0) share *= std::clamp(sums.spare / sums.taken, 0.0, 1.0);
  }
}

}  // namespace

void take_out_counting(const BurstFindings& findings, const CountFacts& counts,
                       symbols::Catalog& catalog, TimeFacts& times, CallPaths& paths) {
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
  spare_modelled_time(findings, counts, times, catalog, shares);
  const auto factor_at = [&](symbols::CodeAddress address) {
    return shares.contains(address) ? 1 - shares[address] : 1;
  };
  rescale(times, paths, factor_at, shorten);
}

}  // namespace rafter::collect
