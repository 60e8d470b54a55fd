#include "attribute/naming/rows.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "collect/places/call_paths.h"

namespace rafter::attribute {

void name_rows(Profile& profile) {
  adopt_strays(profile.callers);
  // Lines of Python have their native code under them already.
  if (std::ranges::count(profile.kernels, KernelKind::line, &Kernel::kind) == 0)
    add_library_calls(profile);
  tell_instances_apart(profile);
}

void adopt_strays(std::vector<CallNode>& callers) {
  const auto key_of_call = [](const CallNode& node) {
    return std::tuple(node.name, node.module, node.file, node.line, node.device);
  };
  const auto unknown =
      std::ranges::find(callers, collect::CallPaths::unknown_callers, &CallNode::name);
  if (unknown == callers.end()) return;
  const int lost = unknown->id;
  std::vector<bool> is_stray(callers.size() + 1);
  std::map<decltype(key_of_call(callers[0])), std::vector<int>> homes;
  for (const CallNode& node : callers) {
    is_stray[node.id] = node.id == lost || is_stray[node.parent.value_or(0)];
    if (!is_stray[node.id]) homes[key_of_call(node)].push_back(node.id);
  }
  std::vector<int> ids(callers.size() + 1);
  std::map<std::pair<int, decltype(key_of_call(callers[0]))>, int> known;
  const std::vector<CallNode> old = std::exchange(callers, {});
  const auto place = [&](const CallNode& node, int parent) {
    const auto [entry, added] = known.try_emplace({parent, key_of_call(node)}, callers.size() + 1);
    if (added) {
      callers.push_back(node);
      callers.back().id = entry->second;
      callers.back().parent = parent != 0 ? std::optional(parent) : std::nullopt;
    } else {
      callers[entry->second - 1].self += node.self;
    }
    ids[node.id] = entry->second;
  };
  for (const bool strays : {false, true}) {
    for (const CallNode& node : old) {
      if (is_stray[node.id] != strays || node.id == lost) continue;
      if (const auto& home = homes[key_of_call(node)]; node.parent == lost && home.size() == 1) {
        place(node, ids[old[home[0] - 1].parent.value_or(0)]);
        continue;
      }
      if (node.parent == lost && ids[lost] == 0) place(old[lost - 1], 0);
      place(node, ids[node.parent.value_or(0)]);
    }
  }
}

}  // namespace rafter::attribute
