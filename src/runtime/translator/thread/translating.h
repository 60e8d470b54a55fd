#pragma once

#include "runtime/translator/core/lock.h"
#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

// Keeps the time meanwhile out of the program's. That of a burst is kept out as a whole.
class OwnTime {
 public:
  explicit OwnTime(Thread& thread) : thread_(thread) { thread.is_translating = true; }
  OwnTime(const OwnTime&) = delete;
  ~OwnTime() {
    if (thread_.pacing.tracing_since_ns == 0) thread_.overhead_ns += monotonic_ns() - start_;
    thread_.is_translating = false;
  }

 private:
  Thread& thread_;
  std::uint64_t start_ = monotonic_ns();
};

// Likewise, and holds the lock.
class Translating {
 public:
  explicit Translating(Thread& thread) : own_time_(thread) {}

 private:
  RuntimeLock lock_;
  OwnTime own_time_;
};

}  // namespace rafter::runtime
