#include "attach/tracing/tracee.h"

#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <fstream>
#include <thread>

#include "attach/tracing/obstacle.h"
#include "launch/family.h"
#include "launch/target.h"

namespace rafter::attach {
namespace {

std::string why_forbidden(pid_t thread) {
  if (const long tracer = launch::status_number(thread, "TracerPid"))
    return fmt::format("process {} is tracing it, as a debugger does: detach that first", tracer);
  int scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  const char* remedy =
      scope == 1 || scope == 2 ? "as root, run 'sysctl kernel.yama.ptrace_scope=0'"
      : scope > 2              ? "kernel.yama.ptrace_scope is 3, which only a restart undoes"
      : launch::status_number(getpid(), "Seccomp") != 0
          ? "allow ptrace in the container, as with 'docker run --cap-add SYS_PTRACE'"
          : "a process that is setuid or not dumpable needs CAP_SYS_PTRACE";
  return fmt::format(
      "the system forbids tracing it: {}. Or start it under 'rafter record', and use 'rafter "
      "snapshot'",
      remedy);
}

}  // namespace

Tracee::Tracee(pid_t id) : id_(id) {
  if (ptrace(PTRACE_SEIZE, id, 0, PTRACE_O_TRACESYSGOOD) == 0) {
    ptrace(PTRACE_INTERRUPT, id, 0, 0);
    return;
  }
  const std::string state = launch::status_field(id, "State");
  is_gone_ = state.empty() || state.starts_with('Z') || state.starts_with('X');
  if (!is_gone_) throw Obstacle(why_forbidden(id));
}

Tracee::~Tracee() {
  if (!is_gone_) ptrace(PTRACE_DETACH, id_, 0, 0);
}

std::optional<Tracee::Outcome> Tracee::on_status(int status) {
  if (!WIFSTOPPED(status)) {
    is_gone_ = true;
    return Outcome::gone;
  }
  if (status >> 16 == PTRACE_EVENT_STOP) {
    note_stop();
    return Outcome::stopped;
  }
  // A signal came first. It is delivered, and has used up the request to stop.
  ptrace(PTRACE_INTERRUPT, id_, 0, 0);
  ptrace(PTRACE_CONT, id_, 0, WSTOPSIG(status));
  return std::nullopt;
}

Tracee::Outcome Tracee::await_stop() {
  // One that only waits for a CPU must be waited for: its call has already been interrupted.
  constexpr double patience_if_held = 0.04;
  constexpr double patience = 10;
  for (const double start = launch::monotonic_seconds(); !is_gone_;) {
    int status = 0;
    const pid_t found = waitpid(id_, &status, __WALL | WNOHANG);
    if (const auto outcome = found > 0 ? on_status(status) : std::nullopt) return *outcome;
    const double waited = launch::monotonic_seconds() - start;
    const std::string state = waited > 1e-3 ? launch::status_field(id_, "State") : "";
    is_gone_ = found < 0 || state.starts_with('Z');
    if (waited > (state.starts_with('D') ? patience_if_held : patience)) return Outcome::is_held;
    std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
  return Outcome::gone;
}

}  // namespace rafter::attach
