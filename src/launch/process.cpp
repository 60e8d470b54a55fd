#include "launch/process.h"

#include <poll.h>
#include <sys/wait.h>

#include "launch/family.h"

namespace rafter::launch {
namespace {

constexpr double seconds_between_looks = 0.5;
// Helpers such as MPI's daemon end by themselves, just after the program.
constexpr double seconds_for_the_rest = 1;

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// It counts looks and reads no clock, so that a job which was suspended is not taken for stuck.
class Stillness {
 public:
  double seconds_of(std::vector<Relative> family) {
    const bool is_still = family == last_ && std::ranges::all_of(family, &Relative::is_asleep);
    last_ = std::move(family);
    return seconds_ = is_still ? seconds_ + seconds_between_looks : 0;
  }

 private:
  std::vector<Relative> last_;
  double seconds_ = 0;
};

}  // namespace

Process::Process(const Command& command, Streams streams, SignalRelay& signals,
                 const std::vector<int>& inherited)
    : name_(command.path),
      patience_(streams.patience),
      signals_(signals),
      keeper_(streams.patience.has_value(), [&] { become(command, streams, inherited); }) {
  failure_.writer = Descriptor();
}

void Process::become(const Command& command, Streams streams,
                     const std::vector<int>& inherited) const {
  const std::vector<char*> arguments = pointers_to(command.arguments);
  const std::vector<char*> environment = pointers_to(command.environment);
  close(release_.writer.get());
  char go = 0;
  if (read(release_.reader.get(), &go, 1) != 1) _exit(125);
  if (streams.input >= 0) dup2(streams.input, STDIN_FILENO);
  if (streams.output >= 0) {
    dup2(streams.output, STDOUT_FILENO);
    dup2(streams.output, STDERR_FILENO);
  }
  for (const int descriptor : inherited) fcntl(descriptor, F_SETFD, 0);
  signals_.restore_in_child();
  execve(command.path.c_str(), arguments.data(), environment.data());
  const int error = errno;
  _exit(write(failure_.writer.get(), &error, sizeof error) < 0 ? 125 : 126);
}

Process::~Process() {
  watcher_ = {};
  if (!has_ended_) kill(id(), SIGKILL);
}

// Passes signals on meanwhile.
bool Process::await_report(double seconds) {
  const double deadline = monotonic_seconds() + seconds;
  std::array<pollfd, 2> watched{{{keeper_.descriptor(), POLLIN}, {signals_.descriptor(), POLLIN}}};
  while (seconds > 0 &&
         poll(watched.data(), watched.size(), static_cast<int>(1e3 * seconds)) != 0) {
    if (watched[0].revents != 0) return true;
    signals_.relay(has_ended_ ? std::nullopt : std::optional(id()));
    seconds = deadline - monotonic_seconds();
  }
  return false;
}

void Process::watch() {
  Ending& ending = ending_;
  for (Stillness stillness; !await_report(seconds_between_looks);) {
    if (patience_ && stillness.seconds_of(descendants_of(keeper_.id())) > *patience_) {
      ending.was_stuck = true;
      end_descendants_of(keeper_.id());
    }
  }
  // Someone may have killed the keeper. The program's own status is then lost.
  Keeper::Report report = keeper_.next().value_or(Keeper::Report{W_EXITCODE(0, SIGKILL)});
  has_ended_ = true;
  if (report.others_are_left && await_report(seconds_for_the_rest)) {
    report = keeper_.next().value_or(report);
  } else if (report.others_are_left) {
    for (const Relative& left : descendants_of(keeper_.id())) ending.outlived.push_back(left.name);
  }
  ending.end = monotonic_seconds();
  ending.usage = report.usage;
  if (WIFSIGNALED(report.status)) ending.signal = WTERMSIG(report.status);
  ending.status = ending.signal ? 128 + *ending.signal : WEXITSTATUS(report.status);
}

double Process::start() {
  ending_.start = monotonic_seconds();
  watcher_ = std::jthread([this] {
    watch();
    std::ignore = write(over_.writer.get(), "", 1);
  });
  int error = 0;
  if (write(release_.writer.get(), "", 1) == 1 &&
      read(failure_.reader.get(), &error, sizeof error) > 0) {
    refuse_command(name_, error);
  }
  return ending_.start;
}

std::vector<pid_t> Process::processes() const {
  std::vector<pid_t> ids;
  std::ranges::transform(descendants_of(keeper_.id()), std::back_inserter(ids), &Relative::id);
  return ids;
}

bool Process::await_end(double seconds) {
  pollfd over{over_.reader.get(), POLLIN};
  return poll(&over, 1, static_cast<int>(1e3 * seconds)) > 0;
}

Ending Process::ending() {
  if (!await_end(0)) return ending_so_far(*this, ending_.start);
  watcher_ = {};
  signals_.relay(std::nullopt);
  return ending_;
}

Ending Process::run() {
  start();
  while (!await_end(1)) continue;
  return ending();
}

}  // namespace rafter::launch
