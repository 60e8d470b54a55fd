// Makes a profile's rows of what the passes saw.
#pragma once

#include "record/attribution/attribution.h"
#include "record/counters/counter_rows.h"
#include "record/gpu/gpu_recording.h"
#include "record/record.h"
#include "record/translated_pass.h"

namespace rafter::record {

struct Observations {
  std::optional<TimeFacts> times;
  std::optional<CountFacts> counts;
  std::map<int, RegionCounts> by_region;
  std::optional<TranslatedPass> traffic;  // what else the pass that gave the counts saw
  std::vector<CountedWindow> windows;
  std::optional<CounterSampler> counters;
  GpuRecording gpu;
};

// Gives the times and the counts to functions and loops.
Attribution attribute_all(const Options& options, Session& session, Observations& seen);

// Puts those rows into the profile, with their callers, objects, windows, ranks and regions.
void assemble(const Options& options, const GpuRoofs& gpu_roofs, Session& session,
              Observations& seen, Attribution attribution, Profile& profile);

}  // namespace rafter::record
