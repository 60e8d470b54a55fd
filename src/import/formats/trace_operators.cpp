#include "import/formats/trace_operators.h"

#include <algorithm>

namespace rafter::import {
namespace {

constexpr std::size_t most_operator_bytes = 140 << 20;

std::uint32_t trace_id(double id) {
  return id >= 0 && id < UINT32_MAX ? static_cast<std::uint32_t>(id) : UINT32_MAX;
}

bool is_timed(const TraceRecord& event) {
  return std::isfinite(event.start) && event.duration >= 0 && event.duration < 1e18;
}

}  // namespace

bool TraceOperators::has_room(std::size_t bytes) {
  return (bytes_ += bytes) <= most_operator_bytes;
}

void TraceOperators::add_operator(const TraceRecord& event) {
  const std::size_t of_name = names_.contains(event.name) ? 0 : 100 + event.name.size();
  if (!is_timed(event) || !has_room(sizeof(Operator) + of_name)) return;
  operators_.push_back(
      {event.start, static_cast<float>(event.duration), static_cast<std::uint32_t>(event.thread),
       names_.try_emplace(event.name, names_.size()).first->second, trace_id(event.external_id)});
}

void TraceOperators::add_call(const TraceRecord& event) {
  if (!is_timed(event) || !(event.correlation >= 0) || !has_room(sizeof(Call))) return;
  // The middle, since times may be whole microseconds, and operators abut.
  calls_.push_back({event.start + event.duration / 2, static_cast<std::uint32_t>(event.thread),
                    trace_id(event.correlation)});
}

void TraceOperators::add_kernel(const TraceRecord& event, std::size_t entry) {
  if (!is_timed(event) || !has_room(sizeof(Launch))) return;
  launches_.push_back({static_cast<float>(event.duration), static_cast<std::uint32_t>(entry),
                       trace_id(event.correlation), trace_id(event.external_id)});
}

// A kernel belongs to the innermost operator around its call. Its "External id" says the same in
// some releases, but in others only repeats the number of the call.
void TraceOperators::link_by_calls() {
  std::ranges::sort(operators_, {}, [](const Operator& each) {
    return std::tuple(each.thread, each.start, -each.duration, each.external_id);
  });
  const auto place = [](const auto& each) { return std::pair(each.thread, each.start); };
  std::ranges::sort(calls_, {}, place);
  std::ranges::sort(launches_, {}, &Launch::correlation);
  std::vector<Operator> open;
  const auto close_before = [&](const auto& next) {
    while (!open.empty() && (open.back().thread != next.thread ||
                             open.back().start + open.back().duration < next.start)) {
      open.pop_back();
    }
  };
  for (const Call& call : calls_) {
    for (; !operators_.empty() && place(operators_[0]) <= place(call); operators_.pop_front()) {
      close_before(operators_[0]);
      open.push_back(operators_[0]);
    }
    close_before(call);
    if (open.empty() || call.correlation == none) continue;
    for (auto launch =
             std::ranges::lower_bound(launches_, call.correlation, {}, &Launch::correlation);
         launch != launches_.end() && launch->correlation == call.correlation &&
         launch->name == none;
         ++launch) {
      launch->name = open.back().name;
    }
  }
}

void TraceOperators::link_by_ids() {
  std::unordered_map<std::uint32_t, std::uint32_t> names;
  for (const Launch& launch : launches_) names.try_emplace(launch.external_id, none);
  for (const Operator& each : operators_) {
    const auto wanted = names.find(each.external_id);
    if (wanted != names.end() && each.external_id != none) wanted->second = each.name;
  }
  for (Launch& launch : launches_) launch.name = names[launch.external_id];
}

void TraceOperators::finish(Reading& reading) {
  if (!has_room(calls_.empty() ? 40 * launches_.size() : 0)) {
    return reading.warnings.push_back(
        {"operators-dropped",
         "The trace has too many events to find each kernel's operator. The kernels' times are "
         "whole. For operators, profile fewer steps."});
  }
  calls_.empty() ? link_by_ids() : link_by_calls();
  std::vector<const std::string*> names(names_.size());
  for (const auto& [name, number] : names_) names[number] = &name;
  for (const Launch& launch : launches_) {
    Entry& entry = reading.entries[launch.entry];
    const auto seconds = entry.figures.find("seconds");
    if (names.empty() || seconds == entry.figures.end() || seconds->second.value == 0) continue;
    entry.operator_shares[launch.name == none ? "" : *names[launch.name]] +=
        1e-6 * launch.duration / seconds->second.value;
  }
}

}  // namespace rafter::import
