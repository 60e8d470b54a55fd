#include <algorithm>
#include <set>

#include "analysis/objects.h"
#include "base/text.h"
#include "report/advice.h"
#include "report/names.h"
#include "report/page/members.h"

namespace rafter::report {
namespace {

// Its own, and those of its rows that its words name.
std::vector<int> objects_named(const analysis::Advice& advice, const Profile& profile,
                               const std::vector<analysis::Uses>& uses) {
  std::vector<int> ids;
  if (advice.object) ids.push_back(*advice.object + 1);
  for (const Kernel* kernel : advice.kernels) {
    for (const ObjectUse& use : uses[kernel->id - 1]) {
      if (has(advice.evidence + advice.change, "`" + profile.objects[use.object].name + "`") &&
          std::ranges::count(ids, use.object + 1) == 0)
        ids.push_back(use.object + 1);
    }
  }
  return ids;
}

// What to fix first comes first.
Json all_advice(const Profile& profile, const analysis::Findings& findings) {
  std::vector<analysis::Advice> all = analysis::advise(profile, findings);
  const std::vector<analysis::Advice> first = analysis::fix_first(all);
  const auto is_first = [&](const analysis::Advice& advice) {
    return std::ranges::any_of(first, [&](const analysis::Advice& other) {
      return other.kernels == advice.kernels && other.evidence == advice.evidence;
    });
  };
  std::ranges::stable_partition(all, is_first);
  const std::vector<analysis::Uses> uses = analysis::inclusive_uses(profile);
  return list(all, [&](const analysis::Advice& advice) -> Json {
    return {{"id", advice.id},
            {"is_first", is_first(advice)},
            {"place", place_of(advice)},
            {"file", value(advice.file)},
            {"line", value(advice.line)},
            {"text", advice.evidence + " " + advice.change},
            {"saves_seconds", advice.saved_seconds},
            {"kernels", list(advice.kernels, [](const Kernel* kernel) { return kernel->id; })},
            {"objects", objects_named(advice, profile, uses)}};
  });
}

// A frame leads to its line of Python, or else to the longest function of its name.
Json frames_of(const Profile& profile, const analysis::Findings& findings) {
  std::map<std::string, const analysis::Judged*> functions;
  std::map<std::pair<std::optional<std::string>, std::optional<int>>, int> lines;
  for (const analysis::Judged& each : findings.kernels) {
    if (each.kernel->kind == KernelKind::line)
      lines[{each.kernel->file, each.kernel->line}] = each.kernel->id;
    if (each.kernel->kind == KernelKind::loop || each.kernel->kind == KernelKind::region) continue;
    const auto [known, added] = functions.try_emplace(each.kernel->name, &each);
    if (each.work.seconds > known->second->work.seconds) known->second = &each;
  }
  return list(profile.callers, [&](const CallNode& node) -> Json {
    const auto function = functions.find(node.name);
    const auto line = lines.find({node.file, node.line});
    return {{"id", node.id},
            {"parent", value(node.parent)},
            {"label", short_name(node.name, 120)},
            {"file", value(node.file)},
            {"line", value(node.line)},
            {"device", node.device},
            {"kernel", line != lines.end()           ? Json(line->second)
                       : function != functions.end() ? Json(function->second->kernel->id)
                                                     : Json()},
            {"seconds", value(findings.callers[node.id - 1].work.seconds)},
            {"self_seconds", value(node.self.seconds)}};
  });
}

}  // namespace

void add_links(const Profile& profile, const analysis::Findings& findings, Json& root) {
  root["advice"] = all_advice(profile, findings);
  root["callers"] = frames_of(profile, findings);
  root["python_lines"] = list(analysis::python_lines(profile), [&](const auto& line) -> Json {
    return {{"frame", line.first->id},
            {"share", line.second / std::max(profile.total.seconds.value_or(0), 1e-9)}};
  });
}

}  // namespace rafter::report
