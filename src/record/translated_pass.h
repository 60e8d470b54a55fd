// A run in the translator: the count pass, or the traffic pass.
#pragma once

#include <optional>
#include <set>

#include "record/facts.h"
#include "record/launch/process.h"
#include "record/objects/object_tally.h"
#include "record/session.h"
#include "record/timeline/window_ledger.h"
#include "wire/arena.h"

namespace rafter::record {

struct TranslatedPass {
  Ending ending;
  std::optional<CountFacts> counts;  // nothing if the translator never started
  std::map<int, RegionCounts> by_region;
  std::optional<TimeFacts> times;  // of a count pass that was asked for them
  PaceFacts pace;                  // of a traffic pass
  std::optional<ObjectFacts> objects;
  std::vector<CountedWindow> windows;  // of a count pass with an interval
  // If any process went on natively: where samples found such processes.
  std::optional<std::set<symbols::CodeAddress>> uncounted;
  bool reads_clock = false;
  bool was_stopped = false;  // by the translator
  std::optional<Warning> refusal;
};

// `traffic` is what an earlier traffic pass counted, from which windows take their misses.
TranslatedPass run_translated_pass(Session& session, Streams streams,
                                   const wire::Settings& settings, bool timed,
                                   const CountFacts* traffic = nullptr);

}  // namespace rafter::record
