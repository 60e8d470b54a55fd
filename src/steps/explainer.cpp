#include "steps/explainer.h"

#include <algorithm>

#include "steps/gpu_time.h"
#include "steps/stream_slices.h"

namespace rafter::steps {
namespace {

// Beyond these, a new shape joins one row of its operator.
constexpr std::size_t most_operator_rows = 5000;

}  // namespace

Kernel& Explainer::row_of(const Cost& cost, int device) {
  Operator facts = cost.facts;
  if (rows_.size() >= most_operator_rows &&
      !rows_.contains({device, cost.name, facts.shapes, facts.lack}))
    facts = {facts.kind, "other shapes", facts.lack};
  const int id = static_cast<int>(profile_.kernels.size()) + 1;
  const auto [known, added] = rows_.try_emplace({device, cost.name, facts.shapes, facts.lack}, id);
  if (added) {
    profile_.kernels.push_back({.id = id,
                                .kind = KernelKind::op,
                                .name = cost.name,
                                .device = device,
                                .calls = 0,
                                .op = std::move(facts)});
  }
  return profile_.kernels[known->second - 1];
}

void Explainer::add_operators(const Trace& trace, const OperatorCalls& calls) {
  std::map<std::pair<const Cost*, int>, int> ids;
  for (std::size_t index = 0; const Activity& activity : trace.activities) {
    const OperatorCall* call = calls.of_activity(index++);
    if (call == nullptr) continue;
    const int kernel = trace.rows[activity.row].kernel;
    const int device = profile_.kernels[kernel - 1].device;
    int& id = ids[{call->cost, device}];
    if (id == 0) id = row_of(*call->cost, device).id;
    Kernel& row = profile_.kernels[id - 1];
    Launched& launched = row.op->launched[kernel];
    ++launched.launches;
    launched.seconds += activity.end - activity.start;
    if (call->longest + 1 != index) continue;
    row.self += call->cost->work;
    row.self += {.seconds = call->seconds,
                 .method = {.seconds = profile_.kernels[kernel - 1].self.method.seconds}};
    row.op->fusable_seconds += call->fusable_seconds;
    row.op->least_seconds =
        ++*row.calls == 1 ? call->seconds : std::min(row.op->least_seconds, call->seconds);
    if (trace.rank) {
      row.ranks[*trace.rank].seconds += call->seconds;
      row.ranks[*trace.rank].flops += total_flops(call->cost->work).value_or(0);
    }
    const Call* made = trace.call(activity.origin != none ? activity.origin : activity.correlation);
    if (made == nullptr || call->seconds <= longest_calls_[id]) continue;
    if (const Line place = line_in(trace.texts[trace.place_of(*made)]); place.file)
      std::tie(row.file, row.line, longest_calls_[id]) =
          std::tie(place.file, place.line, call->seconds);
  }
}

void Explainer::add(Trace& trace, double origin, std::size_t most_slices) {
  const OperatorCalls calls(trace, catalog_, profile_.kernels);
  add_operators(trace, calls);
  std::map<int, int> devices;
  for (const Activity& activity : trace.activities) {
    if (activity.row != none)
      devices[activity.gpu] = profile_.kernels[trace.rows[activity.row].kernel - 1].device;
  }
  for (const auto& [gpu, device] : devices)
    profile_.gpus.emplace_back(time_of(gpu, trace, calls, origin)).device = device;
  add_stream_slices(trace, origin, most_slices, profile_.kernels);
}

}  // namespace rafter::steps
