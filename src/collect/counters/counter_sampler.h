// Reads a plan's events during a native run. Totals are read from the counters; samples of their
// overflows divide each total among the code.
#pragma once

#include <map>
#include <memory>

#include "collect/counters/event_plan.h"
#include "collect/sampling/process_images.h"
#include "counters/figures.h"

namespace rafter::collect {

struct CounterFacts {
  counters::Counts core;  // NaN for one that never got a counter
  counters::Counts socket;
  counters::Counts constants;  // which formulas need beside the counts
  std::map<symbols::CodeAddress, counters::Counts> by_address;
  std::map<symbols::CodeAddress, Work> sampled_loads;
  std::vector<Warning> warnings;
};

perf_event_attr attributes_of(const PlannedEvent& event, bool socket_wide);

// Sums each name over CPUs and kinds of core, scaled up for the time in which it had no counter.
CounterFacts core_totals(const std::vector<PlannedEvent>& events,
                         const std::vector<PerfRings::Tally>& tallies);

class CounterSampler {
 public:
  CounterSampler(EventPlan plan, symbols::Catalog& catalog)
      : plan_(std::move(plan)), images_(catalog) {}

  // In this order. `attach` throws Error.
  void attach(pid_t process);
  void start();
  void collect(bool last = false);
  void stop();

  const CounterFacts& facts() const { return facts_; }

 private:
  void read_sockets();

  EventPlan plan_;
  ProcessImages images_;
  std::unique_ptr<PerfRings> rings_;
  std::vector<std::pair<const PlannedEvent*, Descriptor>> sockets_;
  std::map<symbols::CodeAddress, std::map<int, double>> samples_;
  std::map<symbols::CodeAddress, Work> sampled_loads_;
  std::uint64_t dropped_ = 0;
  CounterFacts facts_;
};

}  // namespace rafter::collect
