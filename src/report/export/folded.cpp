#include <fmt/format.h>

#include <cmath>

#include "base/error.h"
#include "report/export/export.h"
#include "report/export/stacks.h"
#include "report/names.h"

namespace rafter::report {

std::string folded_stacks(const Profile& profile, const std::string& measure) {
  const Stacks all = stacks_of(profile);
  if (std::ranges::count(all.columns, measure, &Stacks::Column::measure) == 0)
    throw Error(ExitStatus::bad_input, fmt::format("the profile does not know its {}", measure),
                "choose another --measure");
  std::vector<std::string> labels;
  for (const StackFrame& frame : all.frames) {
    labels.push_back(fitted(Name(frame.name).short_form(), 400));
    if (frame.is_call && frame.line != 0) labels.back() += " " + place_of(frame.file, frame.line);
    std::ranges::replace(labels.back(), ';', ',');
  }
  std::map<std::string, double> sums;
  for (const auto& [frames, amounts] : all.stacks) {
    std::string path;
    for (const std::size_t frame : frames) path += (path.empty() ? "" : ";") + labels[frame];
    for (std::size_t column = 0; column < amounts.size(); ++column) {
      if (all.columns[column].measure == measure) sums[path] += amounts[column];
    }
  }
  std::string text;
  for (const auto& [path, sum] : sums) {
    if (const double amount = std::round(measure == "seconds" ? 1e6 * sum : sum); amount > 0)
      text += fmt::format("{} {:.0f}\n", path, amount);
  }
  return text;
}

}  // namespace rafter::report
