#include "report/account.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "model/names.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {

std::string causes_of(const analysis::Judged& judged, std::size_t width) {
  if (!judged.account) return "-";
  std::string text;
  for (const auto& [cause, share] : judged.account->shares()) {
    const std::string part =
        fmt::format("{}{} {}", text.empty() ? "" : ", ", name_of(cause), format_percent(share));
    if (share < 0.01 || text.size() + part.size() > width) break;
    text += part;
  }
  return text;
}

std::string full_units_line(const analysis::Findings& findings) {
  constexpr std::array words{"the core's width",  "the load ports",   "the store ports",
                             "the address ports", "the vector ports", "the integer ports"};
  constexpr std::size_t most_rows = 3;
  std::vector<std::string> parts;
  for (std::size_t index = 0; index < findings.rows.size() && parts.size() < most_rows; ++index) {
    const analysis::Judged& row = findings.rows[index];
    if (!(20 * row.work.seconds.value_or(0) > findings.whole.seconds)) break;
    const Kernel* busiest =
        std::ranges::max(findings.parts[index].members, {},
                         [](const Kernel* member) { return member->self.instructions; });
    if (row.account && row.account->cause() == Cause::instructions && busiest->code.busiest_unit) {
      parts.push_back(fmt::format("{} in {}",
                                  words.at(static_cast<std::size_t>(*busiest->code.busiest_unit)),
                                  label(*row.kernel, WorkTable::name_width)));
    }
  }
  return parts.empty()
             ? ""
             : wrapped("Instructions fill", fmt::format("{}.", fmt::join(parts, "; ")), 2);
}

std::string changed_cause(const analysis::Judged& before, const analysis::Judged& after) {
  constexpr double least_told_change = 0.03;
  if (!before.account || !after.account) return "";
  std::map<Cause, std::pair<double, double>> both;
  for (const auto& [cause, seconds] : before.account->parts) both[cause].first = seconds;
  for (const auto& [cause, seconds] : after.account->parts) both[cause].second = seconds;
  const double change = after.account->modelled_seconds() - before.account->modelled_seconds();
  if (std::abs(change) < least_told_change * before.account->modelled_seconds()) return "";
  const auto& [cause, seconds] = *std::ranges::max_element(both, {}, [&](const auto& each) {
    return change * (each.second.second - each.second.first);
  });
  return fmt::format(" In the model, the cause that {} most is {}: from {} to {}.",
                     change < 0 ? "shrank" : "grew", name_of(cause), format_seconds(seconds.first),
                     format_seconds(seconds.second));
}

}  // namespace rafter::report
