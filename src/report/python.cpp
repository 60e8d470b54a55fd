#include "report/python.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "report/names.h"

namespace rafter::report {
namespace {

std::string python_line_list(const Profile& profile) {
  constexpr std::size_t most_lines = 6;
  const double whole = profile.total.seconds.value_or(0);
  std::vector<std::string> lines;
  for (const auto& [node, seconds] : analysis::python_lines(profile)) {
    if (lines.size() == most_lines || seconds <= 0.02 * whole) break;
    lines.push_back(
        fmt::format("{} {}", place_of(*node->file, node->line), format_percent(seconds / whole)));
  }
  return lines.empty() ? ""
                       : "\n" + wrapped("By Python line:",
                                        fmt::format("{}. For their rates: rafter report --callers",
                                                    fmt::join(lines, ", ")),
                                        2);
}

std::string cpu_operator_list(const Profile& profile, const analysis::Findings& findings) {
  std::map<std::string, double> sums;
  for (const analysis::Judged& each : findings.kernels) {
    const Kernel& kernel = *each.kernel;
    if (kernel.parent && profile.kernels[*kernel.parent - 1].kind == KernelKind::line &&
        kernel.name.starts_with("aten::") && each.work.seconds > 0)
      sums[kernel.name] += *each.work.seconds;
  }
  std::multimap<double, std::string, std::greater<>> ranked;
  for (const auto& [name, seconds] : sums) ranked.emplace(seconds, name);
  std::vector<std::string> operators;
  operators.reserve(ranked.size());
  for (const auto& [seconds, name] : ranked)
    operators.push_back(fmt::format("{} {}", name, format_seconds(seconds)));
  return operators.empty() ? "" : "\n" + wrapped("By operator:", listed(operators, 8), 2);
}

}  // namespace

std::string rows_under_line(const analysis::Judged& row, const analysis::Findings& findings,
                            const WorkTable& table, bool all_rows) {
  constexpr std::size_t most_on_a_screen = 3;
  const double least = (all_rows ? 0.005 : 0.04) * findings.whole.seconds.value_or(0);
  if (row.kernel->kind != KernelKind::line) return "";
  std::multimap<double, const analysis::Judged*, std::greater<>> parts;
  for (const analysis::Judged& each : findings.kernels) {
    if (each.kernel->parent == row.kernel->id && each.kernel->kind != KernelKind::line &&
        !each.kernel->code.is_users && each.work.seconds > least)
      parts.emplace(*each.work.seconds, &each);
  }
  std::string text;
  for (std::size_t shown = 0; const auto& [seconds, part] : parts) {
    if (!all_rows && shown++ == most_on_a_screen) break;
    // Its share stands beside its name, so that the first column still adds up.
    const std::string start = fmt::format("{:>6} ", table.share(part->work));
    const std::string line =
        table.row(start + label(*part->kernel, WorkTable::name_width - start.size()), *part);
    constexpr std::size_t share_width = 5;
    text += std::string(share_width, ' ') + line.substr(share_width);
  }
  return text;
}

std::string python_notes(const Profile& profile, const analysis::Findings& findings) {
  return python_line_list(profile) + cpu_operator_list(profile, findings);
}

}  // namespace rafter::report
