#include "report/advice.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {
namespace {

constexpr std::size_t heading_width = 88;

std::string at_roof_line(const analysis::Findings& findings,
                         const std::vector<analysis::Advice>& all) {
  std::vector<std::string> names;
  for (const analysis::Judged& row : findings.rows) {
    const bool is_advised =
        row.kernel->kind >= KernelKind::gpu && std::ranges::any_of(all, [&](const auto& advice) {
          return !advice.is_of_step && std::ranges::count(advice.rows, row.kernel) > 0;
        });
    if (analysis::is_at_roof(row) && !is_advised &&
        10 * row.work.seconds.value_or(0) >= findings.whole.seconds) {
      names.push_back(fmt::format("{} ({})", label(*row.kernel, WorkTable::name_width),
                                  name_of(*row.verdict.bound)));
    }
  }
  if (names.empty()) return "";
  return wrapped(
      "  ",
      fmt::format("Already at {} roof: {}. Only fewer FLOPs, fewer bytes (smaller types, or "
                  "batches that share each fetch) or more cores can help there.",
                  names.size() == 1 ? "its" : "their", listed(names)),
      3);
}

}  // namespace

std::string place_of(const analysis::Advice& advice) {
  const Kernel& kernel = *advice.kernels.front();
  if (advice.is_of_step) return advice.file ? place_of(*advice.file, advice.line) : "the GPU";
  if (!advice.file) return label(kernel, 50);
  // An allocation is seldom in the kernel that pays for it.
  const std::string place = place_of(*advice.file, advice.line);
  return advice.id == "allocation-churn" || advice.file->ends_with("/" + kernel.name)
             ? place
             : short_name(kernel.caller.value_or(kernel.name), 40) + ", " + place;
}

std::string fix_first_section(const Profile& profile, const analysis::Findings& findings,
                              const TextOptions& options) {
  const std::vector<analysis::Advice> all = analysis::advise(profile, findings);
  if (all.empty() && profile.objects.empty() && profile.total.method.flops != Method::counted)
    return "";
  std::string text;
  for (int number = 0;
       const analysis::Advice& advice : options.all_rows ? all : analysis::fix_first(all)) {
    const std::string heading = fmt::format("{:<2} {}: {}", ++number, place_of(advice), advice.id);
    text += fmt::format("{}{:>8}\n{}", padded(heading, heading_width),
                        format_seconds(advice.saved_seconds),
                        wrapped("  ", advice.evidence + " " + advice.change, 3));
  }
  const std::string at_roof = at_roof_line(findings, all);
  if (text.empty())
    return "\n" + bold("Fix first", options.colour) + "\n" +
           (at_roof.empty() ? "   Nothing that Rafter can name would save 1% of the time.\n"
                            : at_roof);
  return "\n" +
         bold(fmt::format("{:<{}}{:>8}", "Fix first", heading_width, "saves"), options.colour) +
         "\n" + text + at_roof;
}

}  // namespace rafter::report
