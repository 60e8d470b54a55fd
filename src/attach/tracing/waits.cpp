#include "attach/tracing/waits.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.h"
#include "launch/family.h"
#include "launch/target.h"

namespace rafter::attach {
namespace {

long sleeps_of(pid_t thread) { return launch::status_number(thread, "voluntary_ctxt_switches"); }

// When the thread last ran, on the clock of the CPU that it ran on; 0 if the kernel does not say.
double last_run_seconds(pid_t thread) {
  const std::string text = launch::read_process_file(thread, "sched");
  const std::size_t colon = text.find(':', text.find("\nse.exec_start"));
  return colon != std::string::npos ? 1e-3 * std::strtod(&text[colon + 1], nullptr) : 0;
}

bool move_to_cpu_of(pid_t thread) {
  constexpr std::size_t processor = 36;  // of the fields after the name
  const std::string text = launch::read_process_file(thread, "stat");
  const auto fields = words_of(std::string_view(text).substr(text.rfind(')') + 1));
  if (fields.size() <= processor) return false;
  cpu_set_t cpus{};
  CPU_SET(std::stoi(std::string(fields[processor])), &cpus);
  return sched_setaffinity(0, sizeof cpus, &cpus) == 0;
}

// Each CPU's clock leaves out what was stolen from that CPU, so only its own readings compare.
std::optional<double> seconds_asleep(pid_t thread) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  const double then = last_run_seconds(thread);
  if (then == 0 || !move_to_cpu_of(thread)) return std::nullopt;
  const double now = last_run_seconds(gettid());
  sched_setaffinity(0, sizeof allowed, &allowed);
  return std::max(0.0, now - then);
}

}  // namespace

void Waits::look_at(pid_t thread) {
  constexpr std::array forgetful{SYS_epoll_wait,      SYS_epoll_pwait, SYS_epoll_pwait2,
                                 SYS_rt_sigtimedwait, SYS_semtimedop,  SYS_io_getevents,
                                 SYS_io_pgetevents};
  const long number =
      std::strtol(launch::read_process_file(thread, "syscall").c_str(), nullptr, 10);
  Wait& wait = waits_[thread];
  const long sleeps = sleeps_of(thread);
  if (wait.sleeps == sleeps) return;
  const auto seconds =
      std::ranges::count(forgetful, number) != 0 ? seconds_asleep(thread) : std::nullopt;
  wait = {seconds ? static_cast<std::uint64_t>(1e9 * (launch::monotonic_seconds() - *seconds)) : 0,
          sleeps};
}

void Waits::note_return(pid_t thread, std::uint64_t since_ns) {
  waits_[thread] = {since_ns, sleeps_of(thread) + 1};
}

std::uint64_t Waits::since_ns(pid_t thread) const {
  const auto wait = waits_.find(thread);
  // The stop is one sleep more. After any other, the thread is in another wait.
  return wait != waits_.end() && wait->second.since_ns != 0 &&
                 sleeps_of(thread) == wait->second.sleeps + 1
             ? wait->second.since_ns
             : 0;
}

}  // namespace rafter::attach
