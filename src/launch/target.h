// What a pass watches: a program that Rafter starts, or a process that was running already.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace rafter::launch {

int allowed_cpus();
double monotonic_seconds();

// Of a run, or of the part of it that Rafter has seen.
struct Ending {
  int status = 0;          // 128 + the signal, when one ended the program
  bool has_status = true;  // not while it runs on, nor if it is another's child
  std::optional<int> signal;
  double start = 0;  // in monotonic_seconds()
  double end = 0;
  std::optional<double> kept_from;    // likewise, if only a window is kept, which ends at `end`
  double age = 0;                     // of the process, at `start`
  rusage usage{};                     // of all its processes that ended
  std::vector<std::string> outlived;  // the names of those that did not
  bool was_stuck = false;             // so Rafter ended it
};

class Target {
 public:
  virtual ~Target() = default;

  virtual pid_t id() const = 0;
  // Returns when the recording begins. Throws Error if the program cannot be started.
  virtual double start() = 0;
  // Whether it ends within that time.
  virtual bool await_end(double seconds) = 0;
  // Whether the user has asked Rafter, and not the program, to stop.
  virtual bool is_dismissed() const { return false; }
  // Those that have not ended.
  virtual std::vector<pid_t> processes() const = 0;
  // Before its end, as if that were now.
  virtual Ending ending() = 0;
};

// For a target that has not ended.
Ending ending_so_far(const Target& target, double start);

// Asks its processes to end, and kills those that have not within some seconds.
void stop(const Target& target);

}  // namespace rafter::launch
