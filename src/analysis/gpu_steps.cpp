#include "analysis/gpu_steps.h"

#include <algorithm>

#include "analysis/least_times.h"
#include "analysis/rates.h"

namespace rafter::analysis {

PeakShares peak_shares(const Period& period, const Device& device) {
  const double seconds = period.spent.all();
  const Work& work = period.work;
  if (seconds <= 0 || period.kernel_seconds <= 0) return {};
  PeakShares shares{.modelled_share = work.seconds.value_or(0) / period.kernel_seconds};
  const Roofs roofs(device);
  const LeastTimes least(device, roofs, work);
  if (const auto precision = main_precision(work)) {
    shares.flop_rate = *total_flops(work) / seconds;
    if (roofs.peak(*precision, 1)) shares.compute = least.at_peak_compute() / seconds;
  }
  if (work.bytes.contains(Level::dram) && roofs.bandwidth(Level::dram, 1))
    shares.bandwidth = least.through(Level::dram, work.bytes.at(Level::dram)) / seconds;
  return shares;
}

std::optional<Spending> spending_of(const Profile& profile, int device) {
  std::optional<Spending> mean;
  for (const GpuTime& gpu : profile.gpus) {
    if (gpu.device != device) continue;
    if (!mean) mean.emplace();
    for (const Spent on : all_spent)
      (*mean)[on] += gpu.whole.spent[on] / profile.devices[device].copies;
  }
  return mean;
}

std::vector<std::optional<Waits>> waits_of(const Profile& profile) {
  std::map<std::string, std::map<std::size_t, std::vector<double>>> series;
  for (std::size_t index = 0; index < profile.gpus.size(); ++index) {
    for (const CollectiveCall& call : profile.gpus[index].collectives)
      series[call.series][index].push_back(call.seconds);
  }
  std::vector<std::optional<Waits>> all(profile.gpus.size());
  for (const auto& [name, members] : series) {
    const std::size_t calls = members.begin()->second.size();
    // Otherwise the traces did not begin together, and which calls are one is unknown.
    const bool is_matched =
        std::ranges::all_of(members, [&](const auto& each) { return each.second.size() == calls; });
    for (std::size_t call = 0; is_matched && members.size() > 1 && call < calls; ++call) {
      const auto& [last, times] = *std::ranges::min_element(
          members, {}, [&](const auto& each) { return each.second[call]; });
      if (times[call] <= 0) continue;
      double waited = 0;
      for (const auto& [index, own] : members) {
        Waits& waits = all[index] ? *all[index] : all[index].emplace();
        ++waits.calls;
        waits.waited_seconds += own[call] - times[call];
        waited += own[call] - times[call];
      }
      ++all[last]->calls_last;
      all[last]->caused_seconds += waited / static_cast<double>(members.size() - 1);
    }
  }
  return all;
}

}  // namespace rafter::analysis
