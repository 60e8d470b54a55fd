// A run in the translator: the count pass, or the traffic pass.
#pragma once

#include <optional>
#include <string>

#include "record/facts.h"
#include "record/launch/process.h"
#include "record/objects/object_tally.h"
#include "record/session.h"
#include "record/timeline/window_ledger.h"
#include "wire/arena.h"

namespace rafter::record {

struct TranslatedPass {
  Ending ending;
  std::optional<CountFacts> counts;  // nothing if the translator had to give up
  std::map<int, RegionCounts> by_region;
  std::optional<TimeFacts> times;      // of a count pass that was asked for them
  PaceFacts pace;                      // of a traffic pass
  std::optional<ObjectFacts> objects;  // likewise
  std::vector<CountedWindow> windows;  // of a count pass with an interval
  bool reads_clock = false;
  bool was_stopped = false;  // by the translator
  std::optional<Warning> refusal;
};

// Nothing if the translator can start the program.
std::optional<Warning> why_untranslatable(const Command& command);

// `traffic` is what an earlier traffic pass counted, from which windows take their misses.
TranslatedPass run_translated_pass(Session& session, Streams streams,
                                   const wire::Settings& settings, bool timed,
                                   const CountFacts* traffic = nullptr);

}  // namespace rafter::record
