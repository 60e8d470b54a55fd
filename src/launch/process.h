// One run of the program.
#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "launch/command.h"
#include "launch/keeper.h"
#include "launch/signal_relay.h"

namespace rafter::launch {

int allowed_cpus();
double monotonic_seconds();

struct Ending {
  int status = 0;  // 128 + the signal, when one ended the program
  std::optional<int> signal;
  double start = 0;  // in monotonic_seconds()
  double end = 0;
  rusage usage{};                     // of all its processes that ended
  std::vector<std::string> outlived;  // the names of those that did not
  bool was_stuck = false;             // so Rafter ended it
};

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

class Process {
 public:
  // The child waits for `run`, so that it can be watched from its first instruction.
  Process(const Command& command, Streams streams, SignalRelay& signals,
          const std::vector<int>& inherited = {});
  Process(const Process&) = delete;
  ~Process();

  pid_t id() const { return keeper_.program(); }

  // Calls `meanwhile` about a hundred times a second until the run ends: with its last process, or
  // a second after the program itself. Throws Error if it cannot be started. What `meanwhile`
  // throws is held back until then, so that it does not cost the user their job.
  Ending run(const std::function<void()>& meanwhile);

 private:
  void become(const Command& command, Streams streams, const std::vector<int>& inherited) const;
  bool await_report(double seconds);
  void watch(Ending& ending);

  std::string name_;
  std::optional<double> patience_;
  SignalRelay& signals_;
  Pipe release_;
  Pipe failure_;
  bool has_ended_ = false;
  Keeper keeper_;
};

}  // namespace rafter::launch
