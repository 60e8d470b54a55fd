#include "record/launch/process.h"

#include <poll.h>
#include <sys/wait.h>

#include <atomic>
#include <chrono>
#include <thread>

namespace rafter::record {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Process::Process(const Command& command, Streams streams, SignalRelay& signals,
                 const std::vector<int>& inherited)
    : name_(command.path), signals_(signals) {
  const std::vector<char*> arguments = pointers_to(command.arguments);
  const std::vector<char*> environment = pointers_to(command.environment);
  id_ = checked(fork(), "start a process");
  if (id_ != 0) {
    failure_.writer = Descriptor();
    return;
  }
  close(release_.writer.get());
  char go = 0;
  if (read(release_.reader.get(), &go, 1) != 1) _exit(125);
  if (streams.input >= 0) dup2(streams.input, STDIN_FILENO);
  if (streams.output >= 0) {
    dup2(streams.output, STDOUT_FILENO);
    dup2(streams.output, STDERR_FILENO);
  }
  for (const int descriptor : inherited) fcntl(descriptor, F_SETFD, 0);
  signals.restore_in_child();
  execve(command.path.c_str(), arguments.data(), environment.data());
  const int error = errno;
  _exit(write(failure_.writer.get(), &error, sizeof error) < 0 ? 125 : 126);
}

Process::~Process() {
  if (id_ < 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

Ending Process::run(const std::function<void()>& meanwhile) {
  Ending ending{.start = monotonic_seconds()};
  int error = 0;
  if (write(release_.writer.get(), "", 1) == 1 &&
      read(failure_.reader.get(), &error, sizeof error) > 0) {
    refuse_command(name_, error);
  }

  // On a thread of its own, so that a slow `meanwhile` delays neither signals nor the clock.
  const Pipe ended;
  int status = 0;
  std::jthread watcher([&](const std::stop_token& stop) {
    pollfd arrivals{signals_.descriptor(), POLLIN};
    while (!stop.stop_requested() && wait4(id_, &status, WNOHANG, &ending.usage) == 0) {
      if (poll(&arrivals, 1, 500) > 0) signals_.relay(id_);
    }
    ending.end = monotonic_seconds();
    error = write(ended.writer.get(), "", 1) == 1 ? 0 : errno;
  });
  for (pollfd end{ended.reader.get(), POLLIN}; poll(&end, 1, 10) <= 0;) meanwhile();
  watcher.join();
  id_ = -1;
  signals_.relay(std::nullopt);
  if (WIFSIGNALED(status)) ending.signal = WTERMSIG(status);
  ending.status = ending.signal ? 128 + *ending.signal : WEXITSTATUS(status);
  return ending;
}

}  // namespace rafter::record
