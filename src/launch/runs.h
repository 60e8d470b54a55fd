// The runs of one program: their input and signals, how each ended, and whether another may follow.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "launch/channels.h"
#include "launch/process.h"
#include "launch/streams.h"
#include "model/profile.h"

namespace rafter::launch {

class Runs {
 public:
  // Make it before any descriptor is opened. Throws Error if the program cannot be found.
  Runs(const std::vector<std::string>& words, bool may_repeat);

  const Command& command() const { return command_; }
  const std::vector<Pass>& passes() const { return passes_; }

  // Every run but the first is hidden. The first must begin while Rafter has one thread, and leaves
  // the signals that ask Rafter to stop blocked.
  Start begin();
  // Returns whether the run was cut short.
  bool end(PassKind kind, const Ending& ending);
  // If not, and there are no counts yet, a warning says why.
  bool may_repeat(bool has_counts);

  // Gives the profile its passes, and the warnings about them.
  void describe(Profile& profile) const;
  // That Rafter is to die of.
  std::optional<int> fatal_signal() const { return fatal_signal_; }

 private:
  Input input_;
  std::optional<Channels> channels_;
  Command command_;
  std::optional<SignalRelay> signals_;
  Descriptor current_input_;
  std::vector<Pass> passes_;
  std::vector<Warning> warnings_;
  std::optional<std::string> obstacle_;  // to running the program again
  std::optional<int> fatal_signal_;
  bool is_over_ = false;
};

}  // namespace rafter::launch
