#include "steps/idleness.h"

#include <algorithm>

#include "steps/step_finding.h"

namespace rafter::steps {
namespace {

// From the end of a call until an idle GPU starts its work, at most.
constexpr double launch_latency = 20e-6;
// A framework needs no longer to get from one launch to the next operator.
constexpr double longest_dispatch = 100e-6;
// Work of the host's that lasts longer is a cause itself, whatever came before or around it.
constexpr double longest_detail = 1e-3;
constexpr int most_calls_back = 64;

// What came between the launch before and `call`.
struct Lead {
  const Call* last = nullptr;
  const Call* longest_wait = nullptr;
  double waited_seconds = 0;
};

// A thread that only watches for results holds nobody up.
Lead lead_to(const Trace& trace, const Call& call) {
  const auto own = std::ranges::lower_bound(trace.calls, call.start, {}, &Call::start);
  const auto first = own - std::min<std::ptrdiff_t>(own - trace.calls.begin(), most_calls_back);
  auto launch = own;
  while (launch != first) {
    if ((--launch)->kind != CallKind::wait) break;
  }
  Lead lead;
  for (auto each = launch; each != own; ++each) {
    if (each->thread != call.thread && each->thread != launch->thread) continue;
    lead.last = &*each;
    if (each->kind != CallKind::wait) continue;
    lead.waited_seconds += each->end - each->start;
    const Call* longest = lead.longest_wait;
    if (longest == nullptr || each->end - each->start > longest->end - longest->start)
      lead.longest_wait = &*each;
  }
  return lead;
}

// "aten::item", and not the operator inside it that does the waiting.
IdlePart waiting_in(const Trace& trace, const Call& wait) {
  IdlePart part{.cause = Spent::sync, .name = wait.text, .function = trace.place_of(wait)};
  for (Index span = trace.operators.at(wait.thread, wait.middle());
       span != none && trace.texts[trace.operators[span].text].starts_with("aten::");
       span = trace.operators[span].parent)
    part.name = trace.operators[span].text;
  return part;
}

// The shortest spans that hold at least half of the stretch.
IdlePart busy_in(const Trace& trace, Index thread, double start, double end) {
  const double middle = (start + end) / 2;
  const double half = (end - start) / 2;
  IdlePart part{.cause = Spent::host, .function = trace.user_function_at(thread, middle, half)};
  const Span* shortest = nullptr;
  for (const Nest* nest : {&trace.operators, &trace.annotations, &trace.functions}) {
    const Index index = nest->at(thread, middle, half);
    if (index == none || names_a_step(trace.texts[(*nest)[index].text])) continue;
    const Span& span = (*nest)[index];
    if (shortest == nullptr || span.end - span.start < shortest->end - shortest->start)
      shortest = &span;
  }
  if (shortest != nullptr) part.name = shortest->text;
  return part;
}

}  // namespace

std::vector<IdlePart> explain_gap(const Trace& trace, double start, const Activity& next) {
  std::vector<IdlePart> parts;
  const auto until = [&](double time, IdlePart part) {
    part.start = parts.empty() ? start : parts.back().end;
    part.end = std::clamp(time, part.start, next.start);
    parts.push_back(part);
  };
  const Call* call = trace.call(next.correlation);
  IdlePart launching{.cause = Spent::launch};
  if (call != nullptr && call->start > start) {
    const Lead lead = lead_to(trace, *call);
    const double resumed = lead.last != nullptr ? lead.last->end : start;
    const Index around = trace.operators.at(call->thread, call->middle());
    double ready = std::max(resumed, around != none ? trace.operators[around].start : call->start);
    if (call->start - ready > longest_detail) ready = call->start;
    // Had it not waited, the host would have been that far ahead, and the pause hidden.
    const bool has_drained = lead.longest_wait != nullptr && resumed > start - launch_latency;
    const double hidden = has_drained ? std::min(lead.waited_seconds, longest_detail) : 0;
    if (has_drained) until(resumed, waiting_in(trace, *lead.longest_wait));
    if (ready - resumed > std::max(longest_dispatch, hidden)) {
      const double from = std::max(start, resumed);
      IdlePart busy = busy_in(trace, call->thread, from, ready);
      if (busy.name == none && lead.last != nullptr)
        busy = busy_in(trace, lead.last->thread, from, ready);
      if (busy.function == none && call->place != none)
        std::tie(busy.function, busy.is_before) = std::pair(call->place, true);
      until(ready, busy);
    } else if (has_drained) {
      launching = parts.back();
    }
    until(call->start, launching);
  }
  if (call != nullptr)
    until(call->end + launch_latency,
          call->kind == CallKind::wait ? waiting_in(trace, *call) : launching);
  until(next.start, {});
  return parts;
}

}  // namespace rafter::steps
