// What one pass saw, by address.
#pragma once

#include <optional>
#include <set>
#include "collect/counters/counter_sampler.h"
#include "collect/counting/object_tally.h"
#include "collect/gpu/activity.h"
#include "collect/paths/modelling.h"
#include "collect/places/registry.h"
#include "collect/python/places.h"
#include "collect/timeline/window_ledger.h"
#include "sass/measurement.h"

namespace rafter::collect {

struct Observations {
  Registry registry;
  launch::Ending ending;
  std::optional<TimeFacts> times;  // nothing if no sampler could enter the program, or none was to
  bool has_entered = false;        // the sampler of a native pass knew the first process
  std::optional<CounterFacts> counters;

  // Of a translated pass.
  std::optional<CountFacts> counts;  // nothing if the translator never started
  std::map<int, RegionCounts> by_region;
  std::unique_ptr<Modelling> modelling;  // that the counts point into
  PaceFacts pace;                        // unless it has times
  std::optional<ObjectFacts> objects;
  std::optional<PythonFacts> python;
  std::vector<CountedWindow> windows;
  // If any process went on natively: where samples found such processes.
  std::optional<std::set<symbols::CodeAddress>> uncounted;
  bool reads_clock = false;
  bool was_stopped = false;  // by the translator
  std::optional<Warning> refusal;

  GpuActivity gpu;
  sass::Measurement measured;  // by the gpu pass, in this run or another
};

}  // namespace rafter::collect
