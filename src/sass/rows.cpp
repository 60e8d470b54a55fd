// Puts what blame.h found into a profile.
#include <algorithm>

#include "sass/blame.h"

namespace rafter::sass {

void add_explanation(const Explanation& explanation, double times, Kernel& kernel,
                     Profile& profile) {
  if (explanation.head.line > 0)
    std::tie(kernel.file, kernel.line) = std::pair(explanation.head.file, explanation.head.line);
  const auto scale = [](std::optional<double>& figure, std::optional<double> by) {
    figure = figure && by ? std::optional(*figure * *by) : std::nullopt;
  };
  for (auto [variable, use] : explanation.variables) {
    use.object = static_cast<int>(profile.objects.size());
    profile.objects.push_back({.name = variable.name,
                               .kind = variable.kind,
                               .file = use.device.file,
                               .line = use.device.line});
    DeviceUse& device = use.device;
    for (double* figure :
         {&use.loaded_bytes, &use.stored_bytes, &device.uniform_bytes, &device.accumulated_bytes})
      *figure *= times;
    for (auto* figure :
         {&device.sectors, &device.ideal_sectors, &device.wavefronts, &device.ideal_wavefronts})
      scale(*figure, times);
    kernel.uses.push_back(std::move(use));
  }
  kernel.source = explanation.lines;
  for (SourceLine& line : kernel.source) {
    scale(line.seconds, kernel.self.seconds);
    scale(line.fp64_instructions, times);
    scale(line.idle_lanes, times);
  }
  kernel.assembly = explanation.assembly;
  for (AssemblyLine& line : kernel.assembly) {
    scale(line.seconds, kernel.self.seconds);
    scale(line.executions, times);
  }
}

void add_device_paths(const std::vector<Explanation::Path>& paths, const Kernel& kernel,
                      double seconds, std::optional<int> parent, std::vector<CallNode>& callers) {
  std::map<std::tuple<int, std::string, std::string, int>, int> ids;
  const auto child = [&](std::optional<int> above, const symbols::Frame& frame) {
    const auto [known, added] =
        ids.try_emplace({above.value_or(0), frame.name, frame.file, frame.line},
                        static_cast<int>(callers.size()) + 1);
    if (added) {
      CallNode& node = callers.emplace_back(
          CallNode{.id = known->second,
                   .parent = above,
                   .name = frame.name,
                   .self = {.seconds = 0, .method = {.seconds = Method::sampled}},
                   .device = kernel.device});
      if (frame.line > 0) std::tie(node.file, node.line) = std::pair(frame.file, frame.line);
    }
    return known->second;
  };
  // As on the host, a function's own time is not divided by line.
  const int top = child(parent, {.name = kernel.name});
  if (paths.empty()) *callers[top - 1].self.seconds = seconds;
  for (const auto& [frames, share] : paths) {
    int id = top;
    for (std::size_t depth = 1; depth < frames.size(); ++depth)
      id = child(id, {frames[depth].name, frames[depth - 1].file, frames[depth - 1].line});
    *callers[id - 1].self.seconds += share * seconds;
  }
}

}  // namespace rafter::sass
