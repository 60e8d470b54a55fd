// A run in the translator: the count pass, or the traffic pass.
#pragma once

#include <optional>
#include <string>

#include "record/facts.h"
#include "record/launch/process.h"
#include "record/session.h"
#include "wire/arena.h"

namespace rafter::record {

struct TranslatedPass {
  Ending ending;
  std::optional<CountFacts> counts;  // nothing if the translator had to give up
  std::map<int, RegionCounts> by_region;
  std::optional<TimeFacts> times;  // of a count pass that was asked for them
  PaceFacts pace;                  // of a traffic pass
  bool reads_clock = false;
  bool was_stopped = false;  // by the translator
  std::optional<Warning> refusal;
};

// Nothing if the translator can start the program.
std::optional<Warning> why_untranslatable(const Command& command);

TranslatedPass run_translated_pass(Session& session, Streams streams,
                                   const wire::Settings& settings, bool timed);

}  // namespace rafter::record
