// Keeps Rafter alive through the signals that are meant for the program, and passes on those that
// reached only Rafter. Make it before any thread.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>

#include "launch/pipe.h"

namespace rafter::launch {

class SignalRelay {
 public:
  SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  ~SignalRelay();

  int descriptor() const { return arrivals_.get(); }  // readable when `relay` has work
  // Without a program, only takes note.
  void relay(std::optional<pid_t> program);

  // A signal that asked Rafter to stop, if one has come.
  std::optional<int> interruption() const { return interruption_; }

  // Any that has come for the program, which may have changed what it did.
  std::optional<int> latest() const { return latest_; }

  // In a forked child: the mask and dispositions that Rafter itself was given.
  void restore_in_child() const;

 private:
  bool reached_whole_group(int signal) const;

  sigset_t original_mask_{};
  struct sigaction original_child_action_{};
  Descriptor arrivals_;
  Pipe witnessed_;
  pid_t witness_ = -1;
  std::optional<int> interruption_;
  std::optional<int> latest_;
};

}  // namespace rafter::launch
