// The report for a pull request.
#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "report/advice.h"
#include "report/grid.h"
#include "report/names.h"
#include "report/summary.h"
#include "report/table.h"

namespace rafter::report {
namespace {

// Advice has its code between backticks.
std::string with_code_spans(const std::string& text) {
  const std::size_t first = text.find('`');
  const std::size_t last = text.find('`', first + 1);
  if (last == std::string::npos || last == first + 1) return markdown_text(text);
  return fmt::format("{}`{}`{}{}", markdown_text(text.substr(0, first)),
                     fitted(text.substr(first + 1, last - first - 1), 200),
                     text[last + 1] == '`' ? " " : "", with_code_spans(text.substr(last + 1)));
}

std::string advice_list(const Profile& profile, const analysis::Findings& findings, bool all) {
  const std::vector<analysis::Advice> found = analysis::advise(profile, findings);
  std::string text;
  for (int number = 0; const analysis::Advice& advice : all ? found : analysis::fix_first(found)) {
    text +=
        fmt::format("{}. **{}: {}**, saves {}. {} {}\n", ++number, markdown_text(place_of(advice)),
                    advice.id, format_seconds(advice.saved_seconds),
                    with_code_spans(advice.evidence), with_code_spans(advice.change));
  }
  return text.empty() ? text : "**Fix first**\n\n" + text + "\n";
}

std::vector<Datum> markdown_row(const analysis::Judged& row, std::optional<double> share) {
  const auto times = [](std::optional<double> factor) {
    return factor ? Datum(rounded(*factor) + "x") : Datum();
  };
  const auto rate = does_arithmetic(row.work) ? row.flop_rate() : std::nullopt;
  return {share ? Datum(format_percent(*share)) : Datum(),
          label(*row.kernel, 60),
          rate ? Datum(rounded(*rate / 1e9)) : Datum(),
          datum(row.verdict.bound_name()),
          times(row.verdict.mix_headroom),
          times(row.verdict.headroom),
          doubts_about(row.work)};
}

std::string kernel_grids(const Profile& profile, const analysis::Findings& findings, bool all) {
  const TimeShares share_of(profile, findings);
  std::map<int, std::vector<const analysis::Judged*>, std::greater<>> by_device;
  for (const analysis::Judged& row : findings.rows) by_device[row.kernel->device].push_back(&row);
  std::string text;
  for (const auto& [device, rows] : by_device) {
    const bool is_named = by_device.size() > 1 && device < std::ssize(profile.devices);
    Grid grid{is_named ? profile.devices[device].name : "",
              {"time", "kernel", "GFLOP/s", "bound", "as built", "at peak", "less certain"}};
    std::optional<double> rest;
    for (const analysis::Judged* row : rows) {
      if (all || (grid.rows.size() < rows_on_a_screen && share_of(*row).value_or(1) >= 0.005)) {
        grid.rows.push_back(markdown_row(*row, share_of(*row)));
      } else {
        add_known(rest, share_of(*row));
      }
    }
    if (const std::size_t left = rows.size() - grid.rows.size(); left > 0)
      grid.rows.push_back({rest ? Datum(format_percent(*rest)) : Datum(),
                           fmt::format("{} other{}", left, left == 1 ? "" : "s"), "", "", "", "",
                           ""});
    text += grid_markdown(grid) + "\n";
  }
  return text;
}

}  // namespace

std::string markdown_summary(const Profile& profile, const TextOptions& options) {
  // A sweep's figures are fits, and a machine's are roofs: neither is a table of kernels.
  if (analysis::has_parameters(profile) || profile.kernels.empty())
    return markdown_block(
        summary(profile, {.all_rows = options.all_rows, .groups = options.groups}));
  const analysis::Findings findings = analysis::examine(profile);
  std::string text = fmt::format("### {}\n\n", markdown_text(title_of(profile, 80)));
  const std::string lines = headlines(profile, findings);
  for (const std::string_view line : words_of(lines, "\n"))
    text += markdown_text(std::string(trimmed(line))) + "\n\n";
  text += advice_list(profile, findings, options.all_rows) +
          kernel_grids(profile, findings, options.all_rows);
  if (!findings.warnings.empty()) text += markdown_block(warning_lines(findings.warnings)) + "\n";
  return text + fmt::format("{}.\n", fmt::join(method_notes(profile), "; "));
}

std::string markdown_block(const std::string& text) {
  std::string fence = "```";
  while (has(text, fence)) fence += '`';
  return fmt::format("{0}text\n{1}{0}\n", fence, text);
}

}  // namespace rafter::report
