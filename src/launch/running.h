// A process of the user's that Rafter has not started.
#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "launch/placement.h"
#include "launch/target.h"

namespace rafter::launch {

class RunningProcess : public Target {
 public:
  // Throws Error unless it is the user's own, sees the same files, and is not being recorded.
  explicit RunningProcess(pid_t id);

  std::vector<std::string> command() const;
  std::optional<Placement> placement() const;

  // From now on, the signals that ask Rafter to stop only dismiss it. Call it before any thread.
  void hold_signals();
  // The recording begins then, and else at `start`.
  void set_start(double time) { start_ = time; }

  pid_t id() const override { return id_; }
  double start() override;
  std::vector<pid_t> processes() const override;
  bool await_end(double seconds) override;
  bool is_dismissed() const override { return is_dismissed_; }
  Ending ending() override;

 private:
  // Its first may have ended, and /proc then shows little under the process's own id.
  pid_t any_thread() const;

  pid_t id_;
  Descriptor folder_;  // in /proc; locked, and never that of a later process with the same id
  sigset_t held_{};
  std::optional<double> start_;
  double age_ = 0;
  long largest_kibibytes_ = 0;
  bool is_dismissed_ = false;
};

}  // namespace rafter::launch
