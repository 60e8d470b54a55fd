#include "launch/target.h"

#include <sched.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "launch/family.h"

namespace rafter::launch {

int allowed_cpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : CPU_SETSIZE;
}

double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Ending ending_so_far(const Target& target, double start) {
  Ending ending{.has_status = false, .start = start, .end = monotonic_seconds()};
  long& largest = ending.usage.ru_maxrss;
  for (const pid_t process : target.processes())
    largest = std::max(largest, status_number(process, "VmHWM"));
  return ending;
}

void stop(const Target& target) {
  constexpr double seconds_to_tidy_up = 10;
  for (const pid_t process : target.processes()) kill(process, SIGTERM);
  const double deadline = monotonic_seconds() + seconds_to_tidy_up;
  while (!target.processes().empty() && monotonic_seconds() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  for (const pid_t process : target.processes()) kill(process, SIGKILL);
}

}  // namespace rafter::launch
