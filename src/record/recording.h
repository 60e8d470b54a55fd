// What the ways of recording share.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "attribute/gpu_rows.h"
#include "launch/options.h"
#include "record/live/course.h"

namespace rafter::record {

// What a recording needs of its caller.
struct Services {
  // A profile with the roofs. It is asked for once the options are known to be good.
  std::function<Profile()> machine;
  attribute::GpuRoofs gpu_roofs;
  attribute::GpuRoofs cached_gpu_roofs;  // for while the program runs: it measures nothing

  std::function<void(Profile&, const std::string& file)> write;  // may be called in a forked child
  std::function<void(std::string_view)> keep_checkpoint;         // as in Interim
  std::function<void(Profile&)> keep;  // once: when the run ends, or its window closes
  // If the program ends later, by itself.
  std::function<void(const Profile&)> amend;
};

// How Rafter is to end.
struct Outcome {
  int status = 0;
  std::optional<int> signal;  // that it is to die of instead
};

// Of a pass of that kind. All three must outlive the result.
Interim interim_for(PassKind kind, const launch::Options& options, const Profile& machine,
                    const Services& services);

}  // namespace rafter::record
