#include "launch/target.h"

#include <sched.h>

#include <chrono>
#include <csignal>

#include "launch/family.h"

namespace rafter::launch {

int allowed_cpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
}

double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Ending ending_so_far(pid_t process, double start) {
  Ending ending{.has_status = false, .start = start, .end = monotonic_seconds()};
  ending.usage.ru_maxrss = status_number(process, "VmHWM");
  return ending;
}

void stop(Target& target) {
  constexpr double seconds_to_tidy_up = 10;
  if (target.await_end(0)) return;
  kill(target.id(), SIGTERM);
  if (target.await_end(seconds_to_tidy_up)) return;
  end_descendants_of(target.id());
  kill(target.id(), SIGKILL);
}

}  // namespace rafter::launch
