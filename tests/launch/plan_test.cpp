// Which passes run.
#include "launch/plan.h"

#include <gtest/gtest.h>

#include "model/names.h"

namespace rafter::launch {
namespace {

// `program` says what the passes will find out. A hidden pass is in brackets.
std::string plan_of(const Options& options,
                    const Progress& program = {.has_times = true, .has_counts = true}) {
  std::string text;
  Progress progress = program;
  while (const auto step = next_step(options, progress)) {
    const std::string name = name_of(step->kind);
    text += (text.empty() ? "" : " ") + (step->is_hidden ? "(" + name + ")" : name);
    progress.done.push_back(step->kind);
  }
  return text;
}

TEST(Plan, RepeatsNothingUnasked) {
  EXPECT_EQ(plan_of({}), "count");
  EXPECT_EQ(plan_of({.timeline = true}, {.has_gpu_kernels = true}), "count");
  EXPECT_EQ(plan_of({}, {.is_translatable = false}), "time");
  EXPECT_EQ(plan_of({.counters = true}), "counters");
  for (const PassKind kind : {PassKind::time, PassKind::traffic, PassKind::gpu})
    EXPECT_EQ(plan_of({.pass = kind}), name_of(kind));
}

TEST(Plan, TracesInBurstsUnlessAllSetsAreWanted) {
  EXPECT_EQ(next_step({.timeline = true}, {}),
            (Step{PassKind::count, false, wire::Tracing::in_bursts, true, true}));
  EXPECT_EQ(next_step({.all_sets = true}, {}),
            (Step{PassKind::count, false, wire::Tracing::always}));
}

TEST(Plan, OfTwoRunsFollowsWhatTheFirstFound) {
  EXPECT_EQ(plan_of({.twice = true}), "time (traffic)");
  EXPECT_EQ(plan_of({.twice = true, .timeline = true}), "time (traffic) (count)");
  EXPECT_EQ(plan_of({.twice = true}, {.has_times = true, .has_gpu_kernels = true}), "time (gpu)");
  EXPECT_EQ(plan_of({.twice = true}, {.has_times = false}), "time (count) (traffic)");
  EXPECT_EQ(plan_of({.twice = true}, {.is_translatable = false}), "time");
}

}  // namespace
}  // namespace rafter::launch
