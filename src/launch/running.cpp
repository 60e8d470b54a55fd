#include "launch/running.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "launch/family.h"

namespace rafter::launch {
namespace {

std::vector<std::string> strings_in(pid_t thread, const char* file) {
  const std::string text = read_process_file(thread, file);
  const auto words = words_of(text, std::string_view("\0", 1));
  return {words.begin(), words.end()};
}

// Nothing can be told of a process that hides from its owner, which is then refused later.
bool differs_in(pid_t thread, std::string_view link) {
  struct stat own{};
  struct stat its{};
  return stat(fmt::format("/proc/self/{}", link).c_str(), &own) == 0 &&
         stat(fmt::format("/proc/{}/{}", thread, link).c_str(), &its) == 0 &&
         (own.st_dev != its.st_dev || own.st_ino != its.st_ino);
}

}  // namespace

RunningProcess::RunningProcess(pid_t id)
    : id_(id), folder_(open(fmt::format("/proc/{}", id).c_str(), O_RDONLY | O_CLOEXEC)) {
  const auto refuse = [&](std::string_view why, const std::string& hint) {
    throw Error(ExitStatus::bad_input, fmt::format("cannot attach to {}: {}", id, why), hint);
  };
  if (!folder_ || threads_of(id).empty()) refuse("there is no such process", "see 'ps -u $USER'");
  if (const long process = status_number(id, "Tgid"); process != id)
    refuse("it is a thread", fmt::format("give its process, {}", process));
  if (const long owner = status_number(id, "Uid"); owner != getuid())
    refuse("it belongs to another user",
           fmt::format("run Rafter as that one, with \"sudo -u '#{}'\"", owner));
  if (differs_in(any_thread(), "root") || differs_in(any_thread(), "ns/pid"))
    refuse("it is in another container, and has other files", "run Rafter in there");
  if (flock(folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    refuse("another 'rafter record' is attached to it", "take a 'rafter snapshot' of that one");
}

pid_t RunningProcess::any_thread() const {
  const std::vector<pid_t> threads = threads_of(id_);
  return threads.empty() ? id_ : threads.front();
}

std::vector<std::string> RunningProcess::command() const {
  const std::vector<std::string> words = strings_in(any_thread(), "cmdline");
  return words.empty() ? std::vector{status_field(id_, "Name")} : words;
}

std::optional<Placement> RunningProcess::placement() const {
  return placement_in(strings_in(any_thread(), "environ"));
}

void RunningProcess::hold_signals() {
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&held_, signal);
  }
  sigprocmask(SIG_BLOCK, &held_, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
}

double RunningProcess::start() {
  const double now = monotonic_seconds();
  age_ = std::max(0.0, age_of(id_) - (now - start_.emplace(start_.value_or(now))));
  largest_kibibytes_ = status_number(any_thread(), "VmHWM");
  return *start_;
}

std::vector<pid_t> RunningProcess::processes() const {
  const bool has_ended = faccessat(folder_.get(), "stat", F_OK, 0) != 0 ||
                         (status_field(id_, "State").starts_with('Z') && threads_of(id_).empty());
  return has_ended ? std::vector<pid_t>() : std::vector{id_};
}

bool RunningProcess::await_end(double seconds) {
  constexpr timespec look{.tv_nsec = 10'000'000};
  for (const double deadline = monotonic_seconds() + seconds; !processes().empty();) {
    if (monotonic_seconds() >= deadline) return false;
    if (sigtimedwait(&held_, nullptr, &look) > 0) is_dismissed_ = true;
  }
  return true;
}

Ending RunningProcess::ending() {
  Ending ending = ending_so_far(*this, *start_);
  ending.usage.ru_maxrss = std::max(ending.usage.ru_maxrss, largest_kibibytes_);
  ending.age = age_;
  return ending;
}

}  // namespace rafter::launch
