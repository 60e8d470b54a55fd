#include "attribute/code/culprits.h"

#include <algorithm>
#include <map>

#include "attribute/code/users_code.h"
#include "coresim/simulator.h"

namespace rafter::attribute {
namespace {

// A cause with less of a kernel's time is given no line.
constexpr double least_blamed_share = 0.05;

// A wait shows at the instruction that is next to retire, but a wrong guess after its branch.
double blame_for(Cause cause, const coresim::Finding& finding) {
  const Modelled& each = finding.modelled;
  if (cause == Cause::branches) return each.mispredictions;
  if (cause == Cause::divider) return finding.operation->timing.divider;
  return each.without(Lifted::nothing) - each.without(static_cast<Lifted>(cause));
}

}  // namespace

void add_culprits(const FunctionBody& body, std::span<const Observed> observed, double core_width,
                  Kernel& kernel) {
  if (!kernel.self.modelled) return;
  std::vector<Observed> found;
  std::ranges::copy_if(observed, std::back_inserter(found), [](const Observed& each) {
    return each.counts != nullptr && each.counts->finding != nullptr;
  });
  const auto executions = [](const Observed& each) {
    return static_cast<double>(each.counts->executions);
  };
  coresim::Pressure pressure;
  for (const Observed& each : found)
    pressure.add(*each.counts->finding->operation, executions(each));
  kernel.code.busiest_unit = pressure.busiest(core_width);

  const double whole = kernel.self.modelled->without(Lifted::nothing);
  for (const Cause cause :
       {Cause::divider, Cause::chain, Cause::branches, Cause::latency, Cause::tlb}) {
    const double saved = whole - kernel.self.modelled->without(static_cast<Lifted>(cause));
    if (saved <= least_blamed_share * whole) continue;
    std::map<std::pair<std::string, int>, std::pair<double, Culprit>> lines;
    for (const Observed& each : found) {
      const symbols::Frame& frame = own_frame(body.statements[body.index_at(each.offset)].frames);
      auto& [blame, culprit] = lines
                                   .try_emplace({frame.file, frame.line}, 0,
                                                Culprit{cause, frame.file, frame.line, saved})
                                   .first->second;
      blame += executions(each) * blame_for(cause, *each.counts->finding);
      const double wrong = executions(each) * each.counts->finding->modelled.mispredictions;
      if (wrong > culprit.mispredictions)
        std::tie(culprit.executions, culprit.mispredictions) = std::pair(executions(each), wrong);
    }
    const auto worst =
        std::ranges::max_element(lines, {}, [](const auto& line) { return line.second.first; });
    if (worst != lines.end() && worst->second.first > 0)
      kernel.culprits.push_back(worst->second.second);
  }
}

}  // namespace rafter::attribute
