// One run of the program.
#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "record/launch/command.h"
#include "record/launch/signal_relay.h"

namespace rafter::record {

double monotonic_seconds();

struct Ending {
  int status = 0;  // 128 + the signal, when one ended the program
  std::optional<int> signal;
  double start = 0;  // in monotonic_seconds()
  double end = 0;
  rusage usage{};  // with the children that it waited for
};

struct Streams {
  int input = -1;   // each negative where Rafter's own is inherited
  int output = -1;  // also takes the errors
};

class Process {
 public:
  // The child waits for `run`, so that it can be watched from its first instruction.
  Process(const Command& command, Streams streams, SignalRelay& signals,
          const std::vector<int>& inherited = {});
  Process(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }

  // Calls `meanwhile` about a hundred times a second until the program ends. Throws Error if it
  // cannot be started.
  Ending run(const std::function<void()>& meanwhile);

 private:
  std::string name_;
  SignalRelay& signals_;
  Pipe release_;
  Pipe failure_;
  pid_t id_ = -1;
};

}  // namespace rafter::record
