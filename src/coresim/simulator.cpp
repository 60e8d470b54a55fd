#include "coresim/simulator.h"

#include <algorithm>
#include <map>

#include "coresim/overshoot.h"

namespace rafter::coresim {
namespace {

constexpr std::size_t most_paths = 300;
// The start of a path meets caches and histories that are out of date, and is not kept. The start
// of what is kept then meets an empty window.
constexpr std::size_t longest_kept = 6000;
constexpr double warming_share = 0.15;

std::size_t warming_events(const std::vector<Event>& events) {
  return static_cast<std::size_t>(warming_share * static_cast<double>(events.size()));
}

}  // namespace

Simulator::Simulator(Device device, std::unique_ptr<Tables> tables)
    : device_(std::move(device)),
      tables_(std::move(tables)),
      observer_(operations_, device_.caches.front()) {}

std::uint32_t Simulator::add_operation(std::span<const std::uint8_t> code, std::uint64_t place) {
  operations_.emplace_back(*tables_, code, place);
  return operations_.size() - 1;
}

void Simulator::add_path(std::span<const Executed> path, double weight) {
  const auto is_known = [&](const Executed& each) { return operations_[each.operation].is_known; };
  if (path.size() < 2 || !std::ranges::all_of(path, is_known)) return;
  std::vector<Event> events = observer_.observe(path);
  find_overshoot(path, events);
  const std::span kept = std::span(events).last(std::min(events.size() * 3 / 4, longest_kept));
  paths_.push_back({path.front().operation, weight, {kept.begin(), kept.end()}});
  if (paths_.size() > most_paths) thin_out();
}

// Of the paths that begin at one place, the lightest hands its weight to the next lightest. That is
// done where there are most, so that rare code keeps its few.
void Simulator::thin_out() {
  std::map<std::uint32_t, std::vector<Kept*>> by_start;
  for (Kept& path : paths_) by_start[path.start].push_back(&path);
  std::vector<Kept*>& crowd =
      std::ranges::max_element(by_start, {}, [](const auto& entry) {
        return std::pair(entry.second.size(), -entry.second.front()->weight);
      })->second;
  std::ranges::stable_sort(crowd, {}, &Kept::weight);
  if (crowd.size() > 1) crowd[1]->weight += crowd[0]->weight;
  paths_.erase(paths_.begin() + (crowd[0] - paths_.data()));
}

std::vector<Prices> Simulator::prices(
    const std::function<Totals(std::uint32_t, std::uint64_t)>& totals_of) const {
  std::vector<InPaths> seen(operations_.size());
  for (const Kept& path : paths_) {
    for (const Event& event : std::span(path.events).subspan(warming_events(path.events))) {
      InPaths& sums = seen[event.operation];
      sums.executions += path.weight;
      if (event.misses) sums.misses += path.weight;
      if (event.wasted_lines != 0) sums.overshoots += path.weight;
      sums.wasted_lines += path.weight * event.wasted_lines;
    }
  }
  const Roofs roofs(device_);
  std::vector<Prices> all(operations_.size());
  for (std::uint32_t number = 0; number < all.size(); ++number) {
    if (seen[number].executions <= 0) continue;
    all[number] =
        prices_of(operations_[number], totals_of(number, observer_.habits_of(number).address),
                  seen[number], device_, roofs);
  }
  return all;
}

std::vector<Finding> Simulator::findings(
    const std::function<Totals(std::uint32_t, std::uint64_t)>& totals_of,
    double footprint_bytes) const {
  const Limits limits = limits_of(device_, *tables_, footprint_bytes);
  const std::vector<Prices> priced = prices(totals_of);
  std::vector<Modelled> sums(operations_.size());
  std::vector<Timed> timed;
  for (const Kept& path : paths_) {
    schedule(path.events, operations_, priced, limits, timed);
    const double seconds = path.weight / *device_.clock_hz;
    for (std::size_t index = warming_events(path.events); index < timed.size(); ++index) {
      const Event& event = path.events[index];
      Modelled& sum = sums[event.operation];
      sum.instructions += path.weight;
      for (std::size_t run = 0; run < model_runs; ++run)
        sum.thread_seconds[run] += seconds * timed[index].cycles[run];
      if (event.is_mispredicted) sum.mispredictions += path.weight;
      if (timed[index].misses_tlb) sum.tlb_misses += path.weight;
      if (timed[index].misses) sum.misses += path.weight;
    }
  }
  std::vector<Finding> found(operations_.size());
  for (std::uint32_t number = 0; number < found.size(); ++number) {
    Modelled& sum = sums[number];
    found[number].operation = &operations_[number];
    if (sum.instructions <= 0) continue;
    if (priced[number].has_huge_pages) sum.huge_misses = sum.misses;
    found[number].modelled.add(sum, 1 / sum.instructions);
    std::ranges::copy(priced[number].wasted_bytes, found[number].modelled.wasted_bytes.begin());
    found[number].carried_trips = observer_.habits_of(number).carried_trips;
  }
  return found;
}

}  // namespace rafter::coresim
