// Since when a thread has been waiting. The kernel forgets that for `epoll_wait` and its like, and
// would start their whole timeouts again after a stop.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>

namespace rafter::attach {

class Waits {
 public:
  // Before the thread is stopped, on a thread of Rafter's that may be moved among the CPUs.
  void look_at(pid_t thread);
  // While it is stopped for the last time before it goes back into the wait that began then.
  void note_return(pid_t thread, std::uint64_t since_ns);
  // While it is stopped. On CLOCK_MONOTONIC, and never too early. 0 if it was in no such call, or
  // that cannot be told.
  std::uint64_t since_ns(pid_t thread) const;

 private:
  struct Wait {
    std::uint64_t since_ns = 0;
    long sleeps = -1;  // how often the thread has slept, for as long as this wait lasts
  };
  std::map<pid_t, Wait> waits_;
};

}  // namespace rafter::attach
