#include "import/formats/kernel_times.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"

namespace rafter::import {

std::size_t KernelTimes::add(std::string_view kernel, std::string_view device, Launches launches,
                             std::string_view source) {
  lookup_.assign(device).append(1, '\n').append(kernel);
  const auto [found, added] = entries_.try_emplace(lookup_, reading_.entries.size());
  if (added) {
    reading_.add(input_, {.name = std::string(kernel),
                          .kind = KernelKind::gpu,
                          .machine = {DeviceKind::gpu, std::string(device)},
                          .calls = 0,
                          .figures = {{"seconds", {.formula = std::string(source)}}}});
  }
  Entry& entry = reading_.entries[found->second];
  if (!(launches.seconds >= 0)) launches.seconds.reset();
  *entry.calls += launches.count;
  entry.figures.begin()->second.value += launches.seconds.value_or(NAN);
  if (launches.count > 0) add_launches(entry.launches, launches);
  return found->second;
}

void KernelTimes::note_share(double percent, double seconds) {
  seconds_of_rows_ += seconds;
  if (percent > largest_percent_)
    std::tie(largest_percent_, seconds_of_largest_) = std::pair(percent, seconds);
}

Reading KernelTimes::finish() {
  std::vector<std::string> untimed;
  for (Entry& entry : reading_.entries) {
    if (std::isnan(*entry.calls)) entry.calls.reset();
    if (std::isfinite(entry.figures.begin()->second.value)) continue;
    entry.figures.clear();
    untimed.push_back(in_quotes(entry.name));
  }
  if (!untimed.empty()) {
    reading_.warnings.push_back(
        {"damaged-times",
         fmt::format("The time of {} is unknown: a launch has no duration, or a negative one.",
                     listed(untimed, 2))});
  }
  // A share may have been rounded down to a tenth.
  const double percent = (largest_percent_ + 0.1) * seconds_of_rows_ / seconds_of_largest_;
  if (percent < 98) {
    reading_.adds_up = false;
    reading_.warnings.push_back(
        {"rows-missing", fmt::format("The table's rows have only {:.0f}% of the time, so some "
                                     "kernels are missing. Import the whole table.",
                                     percent)});
  }
  return std::move(reading_);
}

}  // namespace rafter::import
