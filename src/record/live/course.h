// Follows the first run of a recording: its window, its checkpoints and its snapshots.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "collect/live_pass.h"
#include "record/live/desk.h"

namespace rafter::record {

// What becomes of the profiles of a program that is still running.
struct Interim {
  // In a forked copy of Rafter: writes it to that file, with that warning.
  std::function<void(collect::Observations, Warning, const std::string&)> write;
  std::function<void(std::string_view)>
      keep_checkpoint;  // the bytes written; null if none can be kept
};

// Starts the program. Returns when it ends, or when the window closes, and has then closed the
// desk.
collect::Observations follow(collect::LivePass& pass, const launch::Options& options,
                             std::optional<Desk>& desk, const Interim& interim);

}  // namespace rafter::record
