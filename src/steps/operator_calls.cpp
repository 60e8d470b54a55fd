#include "steps/operator_calls.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace rafter::steps {
namespace {

double seconds_of(const Activity& activity) { return activity.end - activity.start; }

double share_of_bytes(double bytes, const Cost& cost) {
  return std::min(1.0, bytes / cost.work.bytes.at(Level::dram));
}

}  // namespace

OperatorCalls::OperatorCalls(Trace& trace, const Catalog& catalog,
                             const std::vector<Kernel>& kernels)
    : trace_(trace) {
  if (!trace.operator_ids.empty()) {
    for (Index index = 0; const Span& span : trace.operators.all()) spans_by_id_[span.id] = index++;
    spans_by_id_.erase(none);
  }
  gather();
  for (OperatorCall& call : calls_) {
    const Index text = trace.operators[call.span].text;
    const Index row = trace.activities[call.longest].row;
    const auto [known, added] = costs_.try_emplace({text, row});
    if (added)
      known->second = catalog.cost_of(trace.texts[text], kernels[trace.rows[row].kernel - 1].name);
    Operator& facts = known->second.facts;
    if (trace.activities[call.longest].kind == ActivityKind::communication &&
        !is_communication(facts.kind))
      facts = {.kind = OperatorKind::message, .shapes = facts.shapes};
    call.cost = &known->second;
  }
  for (std::size_t index = 0; index < owners_.size(); ++index) {
    if (owners_[index] != none && is_communication(calls_[owners_[index]].cost->facts.kind))
      trace.activities[index].kind = ActivityKind::communication;
  }
  count_nested_once();
  find_chains();
}

// A kernel belongs to the innermost operator around its call. An id in the trace says the same in
// some releases of PyTorch, but in others only repeats the number of the call.
Index OperatorCalls::span_of(const Activity& activity) const {
  if (const auto id = trace_.operator_ids.find(activity.correlation);
      id != trace_.operator_ids.end())
    return spans_by_id_.contains(id->second) ? spans_by_id_.at(id->second) : none;
  const Call* call = trace_.call(activity.origin != none ? activity.origin : activity.correlation);
  // An operator around a graph's launch did not choose what is in it.
  if (call == nullptr || call->kind == CallKind::replay) return none;
  const Nest& operators = trace_.operators;
  const Index innermost = operators.at(call->thread, call->middle());
  // Only one of those around a collective knows its group.
  for (Index span = innermost; span != none && activity.kind == ActivityKind::communication;
       span = operators[span].parent) {
    if (has(trace_.texts[operators[span].text], "\t@")) return span;
  }
  return innermost;
}

void OperatorCalls::gather() {
  std::unordered_map<std::uint64_t, Index> known;
  for (const Activity& activity : trace_.activities) {
    const auto index = static_cast<Index>(owners_.size());
    const Index span = activity.is_copy() ? none : span_of(activity);
    owners_.push_back(none);
    if (span == none) continue;
    const std::uint64_t replay = activity.origin != none ? activity.correlation : none;
    const auto [entry, added] = known.try_emplace(replay << 32 | span, calls_.size());
    if (added) calls_.push_back({.span = span, .longest = index});
    OperatorCall& call = calls_[owners_.back() = entry->second];
    call.seconds += seconds_of(activity);
    if (seconds_of(activity) > seconds_of(trace_.activities[call.longest])) call.longest = index;
  }
}

// A convolution may unfold its input itself, and leave the product to another operator.
void OperatorCalls::count_nested_once() {
  std::set<Index> outer;
  for (const OperatorCall& call : calls_) {
    if (!is_of_matrices(call.cost->facts.kind)) continue;
    Index span = trace_.operators[call.span].parent;
    while (span != none && outer.insert(span).second) span = trace_.operators[span].parent;
  }
  for (OperatorCall& call : calls_) {
    const Operator& facts = call.cost->facts;
    if (!is_of_matrices(facts.kind) || !outer.contains(call.span)) continue;
    const Cost bare{call.cost->name, {facts.kind, facts.shapes, Lack::nested}};
    call.cost = &costs_.try_emplace({trace_.operators[call.span].text, none}, bare).first->second;
  }
}

// A trace has no addresses. The next operator on a stream is taken to read a result if it has an
// input of just that size, unless it is the same again: that is a loop over other tensors.
void OperatorCalls::find_chains() {
  std::map<std::pair<int, int>, Index> last_of_stream;
  for (std::size_t index = 0; index < owners_.size(); ++index) {
    const Activity& activity = trace_.activities[index];
    Index& last = last_of_stream.try_emplace({activity.gpu, activity.stream}, none).first->second;
    const Index before = std::exchange(last, owners_[index]);
    if (before == none || last == none || calls_[before].cost == calls_[last].cost) continue;
    const Cost& writer = *calls_[before].cost;
    const Cost& reader = *calls_[last].cost;
    if (writer.facts.kind != OperatorKind::elementwise || writer.written_bytes == 0 ||
        (reader.facts.kind != OperatorKind::elementwise &&
         reader.facts.kind != OperatorKind::reduction) ||
        !(reader.written_bytes > 0) || reader.work.bytes.at(Level::dram) == reader.written_bytes ||
        std::ranges::count(reader.input_bytes, writer.written_bytes) == 0)
      continue;
    for (OperatorCall* call : {&calls_[before], &calls_[last]})
      call->fusable_seconds = std::min(
          call->seconds, call->fusable_seconds +
                             call->seconds * share_of_bytes(writer.written_bytes, *call->cost));
  }
}

}  // namespace rafter::steps
