#include "report/operator_comparison.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {
namespace {

using TwoTimes = std::array<std::optional<double>, 2>;

std::vector<Datum> times_of(const std::string& name, const TwoTimes& seconds) {
  const auto time = [](std::optional<double> known) {
    return known ? format_seconds(*known) : "absent";
  };
  return {fitted(name, 52), time(seconds[0]), time(seconds[1]),
          seconds[0] && seconds[1] > 0 ? Datum(fmt::format("{:.2f}", *seconds[0] / *seconds[1]))
                                       : Datum()};
}

}  // namespace

bool is_of_operator(const analysis::Match& match) {
  return std::ranges::any_of(match.sides, [](const auto& side) {
    return side && side->judged.kernel != nullptr && side->judged.kernel->op;
  });
}

std::vector<Grid> operator_grids(const Compared& compared, std::size_t side, bool all_rows) {
  Grid classes{"", {"class", "before", "after", "speed-up"}};
  Grid shapes{"", {"operator", "before", "after", "speed-up", "to roof before", "after"}};
  std::map<OperatorKind, TwoTimes> sums;
  for (const analysis::Match& match : compared.comparison.kernels) {
    if (!is_of_operator(match) || (!match.sides[0] && !match.sides[side])) continue;
    TwoTimes seconds;
    std::array<Datum, 2> headrooms;
    const Kernel* kernel = nullptr;
    for (const std::size_t column : {1, 0}) {
      const auto& own = match.sides[column * side];
      if (!own) continue;
      kernel = own->judged.kernel;
      add_known(sums[kernel->op->kind].at(column), seconds.at(column) = own->judged.work.seconds);
      if (const auto headroom = own->judged.verdict.headroom)
        headrooms.at(column) = rounded(*headroom) + "x";
    }
    if (!all_rows && shapes.rows.size() == rows_on_a_screen) continue;
    std::vector<Datum>& row = shapes.rows.emplace_back(times_of(label(*kernel, 52), seconds));
    row.insert(row.end(), headrooms.begin(), headrooms.end());
  }
  for (const auto& [kind, seconds] : sums) classes.rows.push_back(times_of(name_of(kind), seconds));
  return {classes, shapes};
}

}  // namespace rafter::report
