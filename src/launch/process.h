// One run of the program.
#pragma once

#include <optional>
#include <thread>
#include <vector>

#include "launch/command.h"
#include "launch/keeper.h"
#include "launch/signal_relay.h"
#include "launch/target.h"

namespace rafter::launch {

struct Streams {
  int input = -1;   // each negative where Rafter's own is inherited
  int output = -1;  // also takes the errors
  // Set for a hidden run, of which no process outlives Rafter. It is ended as stuck when all of
  // them have slept for so many seconds.
  std::optional<double> patience;
};

// What starts a pass.
struct Start {
  Command command;
  Streams streams;
  SignalRelay& signals;
};

// A run ends with its last process, or a second after the program itself.
class Process : public Target {
 public:
  // The child waits for `start`, so that it can be watched from its first instruction.
  Process(const Command& command, Streams streams, SignalRelay& signals,
          const std::vector<int>& inherited = {});
  Process(const Process&) = delete;
  // It waits for a run that has started, so that a failure of Rafter's does not cost the user their
  // job.
  ~Process() override;

  pid_t id() const override { return keeper_.program(); }
  double start() override;
  std::vector<pid_t> processes() const override;
  bool await_end(double seconds) override;
  Ending ending() override;

  // From its start to its end, unwatched.
  Ending run();

 private:
  void become(const Command& command, Streams streams, const std::vector<int>& inherited) const;
  bool await_report(double seconds);
  void watch();

  std::string name_;
  std::optional<double> patience_;
  SignalRelay& signals_;
  Pipe release_;
  Pipe failure_;
  bool has_ended_ = false;
  Keeper keeper_;
  Pipe over_;  // readable once `ending_` is whole
  Ending ending_;
  std::jthread watcher_;  // so that a busy host delays neither signals nor the clock
};

}  // namespace rafter::launch
