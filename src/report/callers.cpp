#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "report/names.h"
#include "report/report.h"
#include "report/table.h"

namespace rafter::report {
namespace {

constexpr std::size_t tree_width = 64;
constexpr std::size_t deepest_indent = 28;

std::string frame_label(const CallNode& node, std::size_t width) {
  std::string place;
  if (node.file && node.line) {
    place = fitted(fmt::format(" {}:{}", node.file->substr(node.file->rfind('/') + 1), *node.line),
                   width / 2);
  }
  return fitted(Name(node.name).short_form(), width - text_width(place)) + place;
}

}  // namespace

std::string caller_tree(const Profile& profile, const TextOptions& options) {
  const analysis::Findings findings = analysis::examine(profile);
  const auto seconds = [&](int id) {
    return std::max(findings.callers[id - 1].work.seconds.value_or(0),
                    findings.gpu_seconds[id - 1]);
  };
  std::vector<std::vector<int>> callees(profile.callers.size() + 1);
  for (const CallNode& node : profile.callers) {
    if (options.all_rows || seconds(node.id) >= 0.01 * profile.total.seconds.value_or(0)) {
      callees[node.parent.value_or(0)].push_back(node.id);
    }
  }
  const WorkTable table(findings.whole, options.colour);
  const Work nothing;
  const WorkTable unshared(nothing, options.colour);  // a GPU's time is no share of the host's
  std::string text = table.heading("call path", tree_width);
  std::vector<std::pair<int, std::size_t>> pending{{0, 0}};
  while (!pending.empty()) {
    const auto [id, depth] = pending.back();
    pending.pop_back();
    if (id != 0) {
      const std::string indent(std::min(depth - 1, deepest_indent), ' ');
      const double on_gpu = findings.gpu_seconds[id - 1];
      const std::string note = on_gpu > 0 ? fmt::format(" [GPU {}]", format_seconds(on_gpu)) : "";
      const bool is_launched = profile.callers[id - 1].device != 0;
      const std::string name =
          frame_label(profile.callers[id - 1], tree_width - indent.size() - note.size());
      text +=
          (is_launched ? unshared : table)
              .row(fmt::format("{}{}{}", indent, name, note), findings.callers[id - 1], tree_width);
    }
    std::ranges::stable_sort(callees[id], {}, seconds);
    for (const int callee : callees[id]) pending.emplace_back(callee, depth + 1);
  }
  return text + "\n" + warning_lines(findings.warnings) +
         "Each line includes its callees. Times are sampled. FLOPs and L1 bytes are counted for "
         "long "
         "calls,\nand shared out by samples among short ones; JSON has each line's method.\n";
}

}  // namespace rafter::report
