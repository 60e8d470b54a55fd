#include "steps/trace/trace.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace rafter::steps {
namespace {

constexpr std::size_t deepest_nest = 1000;

}  // namespace

Index Texts::add(std::string_view text) {
  if (const auto known = indices_.find(text); known != indices_.end()) return known->second;
  bytes_ += 100 + text.size();
  return indices_.emplace(all_.emplace_back(text), indices_.size()).first->second;
}

void Nest::arrange() {
  std::ranges::sort(spans_, {}, [](const Span& span) {
    return std::tuple(span.thread, span.start, -span.end, span.id);
  });
  std::vector<Index> open;
  for (Index index = 0; Span& span : spans_) {
    while (!open.empty() && (spans_[open.back()].thread != span.thread ||
                             spans_[open.back()].end <= span.start || open.size() == deepest_nest))
      open.pop_back();
    span.parent = open.empty() ? none : open.back();
    open.push_back(index++);
  }
}

Index Nest::at(Index thread, double time, double least_seconds) const {
  const auto after = std::ranges::upper_bound(spans_, std::pair(thread, time), {}, [](auto& span) {
    return std::pair(span.thread, span.start);
  });
  if (after == spans_.begin() || std::prev(after)->thread != thread) return none;
  auto index = static_cast<Index>(after - spans_.begin() - 1);
  while (index != none &&
         (spans_[index].end < time || spans_[index].end - spans_[index].start < least_seconds))
    index = spans_[index].parent;
  return index;
}

ActivityKind kind_of_kernel(std::string_view name) {
  for (const char* sign : {"ncclKernel", "ncclDevKernel", "ncclSymk", "ncclSymDevKernel",
                           "rccl_main_kernel", "rcclGenericKernel", "mscclKernel"}) {
    if (has(name, sign)) return ActivityKind::communication;
  }
  return ActivityKind::kernel;
}

void Trace::arrange() {
  for (Nest* nest : {&operators, &annotations, &functions}) nest->arrange();
  std::ranges::sort(calls, {}, [](auto& each) { return std::pair(each.start, each.correlation); });
  std::ranges::sort(activities, {},
                    [](auto& each) { return std::tuple(each.start, each.end, each.correlation); });
  calls_by_correlation_.clear();
  for (Index index = 0; const Call& each : calls)
    calls_by_correlation_.emplace_back(each.correlation, index++);
  std::ranges::sort(calls_by_correlation_);
  for (const Activity& activity : activities) {
    if (activity.kind != ActivityKind::pageable_copy) continue;
    if (const Call* made = call(activity.correlation);
        made != nullptr && made->kind == CallKind::copy)
      const_cast<Call*>(made)->kind = CallKind::wait;
  }
}

const Call* Trace::call(Index correlation) const {
  const auto found =
      std::ranges::lower_bound(calls_by_correlation_, std::pair(correlation, Index{0}));
  return correlation == none || found == calls_by_correlation_.end() || found->first != correlation
             ? nullptr
             : &calls[found->second];
}

Index Trace::place_of(const Call& call) const {
  return call.place != none ? call.place : user_function_at(call.thread, call.middle(), 0);
}

Index Trace::user_function_at(Index thread, double time, double least_seconds) const {
  for (Index index = functions.at(thread, time, least_seconds); index != none;
       index = functions[index].parent) {
    const std::string_view text = texts[functions[index].text];
    if (has(text, "): ") && is_users_file(text)) return functions[index].text;
  }
  return none;
}

Line line_in(std::string_view text) {
  const std::size_t close = text.rfind("): ");
  const std::size_t open = text.rfind('(', close);
  int line = 0;
  if (close == text.npos || open == text.npos ||
      std::from_chars(text.data() + open + 1, text.data() + close, line).ec != std::errc())
    return {std::string(text)};
  return {std::string(text.substr(close + 3)), std::string(text.substr(0, open)), line};
}

bool is_users_file(std::string_view file) {
  return !file.starts_with("torch/") && !has(file, "/torch/") && !file.starts_with("<frozen") &&
         !file.starts_with("triton/") && !has(file, "/triton/") && !has(file, "/lib/python") &&
         !file.starts_with("contextlib.py");
}

}  // namespace rafter::steps
