// A pass, while the program runs.
#pragma once

#include <functional>

#include "collect/observations.h"
#include "launch/target.h"

namespace rafter::collect {

// Times are in monotonic_seconds().
class LivePass {
 public:
  virtual ~LivePass() = default;

  virtual launch::Target& target() = 0;
  // About a hundred times a second.
  virtual void collect() = 0;
  // Whether there is nothing more to be had of a process that runs on.
  virtual bool has_lost_target() const { return false; }

  // Before the start: nothing is kept until `open_window`.
  virtual void await_window() = 0;
  // These two are quick, and another thread may call them. After the second the program goes on
  // natively.
  virtual void open_window(double time) = 0;
  virtual void close_window(double time) = 0;

  // The program's work from now on is left out of a copy, and is all that `restart` keeps.
  virtual void end_stretch() {}
  virtual void restart(double time) = 0;

  // Just before a fork. The child calls the result, and may then finish its copy of the pass, which
  // disturbs nothing. Throws Error if there can be no copy.
  virtual std::function<void()> prepare_copy() = 0;
  // Once. The pass must outlive a program that runs on.
  virtual Observations finish(const launch::Ending& ending) = 0;
};

// From the program's start to its end, with no window.
inline Observations observe_whole(LivePass& pass) {
  launch::Target& target = pass.target();
  target.start();
  while (!target.await_end(0.01)) pass.collect();
  return pass.finish(target.ending());
}

}  // namespace rafter::collect
