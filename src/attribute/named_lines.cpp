#include "attribute/named_lines.h"

#include <set>

#include "attribute/code/listing.h"
#include "model/nesting.h"

namespace rafter::attribute {

void add_named_lines(Profile& profile) {
  constexpr double least_call_share = 0.01;
  std::set<std::pair<std::string, int>> held;
  for (const Kernel& kernel : profile.kernels) {
    for (const SourceLine& line : kernel.source) held.emplace(line.file, line.line);
  }
  SourceFiles files;
  const auto add = [&](int id, const auto& named) {
    if (!named.file || !named.line || !held.emplace(*named.file, *named.line).second) return;
    if (const auto text = files.line(*named.file, *named.line))
      profile.kernels[id - 1].source.push_back({*named.file, *named.line, text});
  };
  std::map<std::string, int> functions;
  for (const Kernel& kernel : profile.kernels) {
    add(kernel.id, kernel);
    const int function = outermost(profile.kernels, kernel).id;
    functions.try_emplace(kernel.name, function);
    for (const ObjectUse& use : kernel.uses) add(function, profile.objects[use.object]);
  }
  std::vector<double> seconds(profile.callers.size());  // with the callees
  for (std::size_t index = seconds.size(); index-- > 0 && !profile.kernels.empty();) {
    const CallNode& node = profile.callers[index];
    seconds[index] += node.self.seconds.value_or(0);
    if (node.parent) seconds[*node.parent - 1] += seconds[index];
    if (functions.contains(node.name)) {
      add(functions.at(node.name), node);
    } else if (seconds[index] > least_call_share * profile.total.seconds.value_or(0)) {
      add(profile.kernels.front().id, node);
    }
  }
}

}  // namespace rafter::attribute
