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
    if (thread_.pacing.tracing_since_ns == 0) thread_.overhead_ns += now() - start_;
    thread_.is_translating = false;
  }

 private:
  static std::uint64_t now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1'000'000'000UL + time.tv_nsec;
  }

  Thread& thread_;
  std::uint64_t start_ = now();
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
