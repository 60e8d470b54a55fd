#include "attach/suitability.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "attach/tracing/obstacle.h"
#include "base/text.h"
#include "launch/family.h"
#include "wire/attach.h"

namespace rafter::attach {
namespace {

bool has_warden(pid_t process) {
  return std::ranges::any_of(launch::threads_of(process), [](pid_t thread) {
    return launch::status_field(thread, "Name") == wire::warden_name;
  });
}

// A container's filter lets Rafter itself run. One of the process's own may kill it for a call.
bool has_own_filter(pid_t thread) {
  return std::ranges::any_of(std::array{"Seccomp", "Seccomp_filters"}, [&](const char* name) {
    return launch::status_number(thread, name) > launch::status_number(getpid(), name);
  });
}

}  // namespace

void check_suitable(pid_t process) {
  for (int looks = 0; has_warden(process); ++looks) {
    if (looks == 300)
      throw Obstacle("an earlier recording was killed, and a thread has not yet woken to leave it");
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  const std::vector<pid_t> threads = launch::threads_of(process);
  if (threads.empty()) throw Obstacle("it has ended");
  const pid_t first = threads.front();
  if (launch::status_field(first, "State").starts_with('T')) throw Obstacle("it is stopped");
  if (std::ranges::any_of(threads, has_own_filter))
    throw Obstacle(
        "it has a seccomp filter of its own, which may end it for a call of the translator's");
  if (has(launch::status_field(first, "x86_Thread_features"), "shstk"))
    throw Obstacle("it has a shadow stack");
  if (2 * launch::status_number(first, "VmLck") > launch::status_number(first, "VmRSS"))
    throw Obstacle("it locks its memory, and would lock all that the translator reserves");
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{};
        prlimit(process, resource, nullptr, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      throw Obstacle("the translator's memory would count against its 'ulimit -v' or 'ulimit -d'");
  }
}

}  // namespace rafter::attach
