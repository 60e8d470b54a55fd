#include "launch/keeper.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "launch/family.h"

namespace rafter::launch {
namespace {

void send(int file, const auto& message) { std::ignore = write(file, &message, sizeof message); }

// Returns when no child is left, or when Rafter is gone, which arrives as a SIGCHLD too.
void keep(pid_t rafter, pid_t program, int reports) {
  sigset_t news;
  sigemptyset(&news);
  sigaddset(&news, SIGCHLD);
  Keeper::Report report;
  for (; getppid() == rafter; sigwaitinfo(&news, nullptr)) {
    bool has_just_ended = false;
    pid_t child = 0;
    for (int status = 0; (child = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
      if (child != program) continue;
      report.status = status;
      has_just_ended = true;
      program = -1;
    }
    report.others_are_left = child == 0;
    getrusage(RUSAGE_CHILDREN, &report.usage);
    if (has_just_ended || !report.others_are_left) send(reports, report);
    if (!report.others_are_left) return;
  }
}

}  // namespace

Keeper::Keeper(bool ends_with_rafter, const std::function<void()>& become_program)
    : ends_with_rafter_(ends_with_rafter) {
  const pid_t rafter = getpid();
  id_ = checked(fork(), "start a process");
  if (id_ == 0) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGCHLD);
    const pid_t program = fork();
    if (program == 0) {
      if (ends_with_rafter) prctl(PR_SET_PDEATHSIG, SIGKILL);
      become_program();
    }
    const pid_t outcome = program > 0 ? program : -errno;
    prctl(PR_SET_NAME, "run-keeper");
    // A pipe that stayed open here would never end for its reader.
    dup2(reports_.writer.get(), 0);
    closefrom(1);
    send(0, outcome);
    keep(rafter, program, 0);
    if (ends_with_rafter && getppid() != rafter) end_descendants_of(getpid());
    _exit(0);
  }
  reports_.writer = Descriptor();
  if (read(descriptor(), &program_, sizeof program_) > 0 && program_ > 0) return;
  waitpid(id_, nullptr, 0);
  errno = -program_;
  checked(-1, "start a process");
}

Keeper::~Keeper() {
  if (ends_with_rafter_) end_descendants_of(id_);
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::optional<Keeper::Report> Keeper::next() const {
  Report report;
  if (read(descriptor(), &report, sizeof report) != sizeof report) return std::nullopt;
  return report;
}

}  // namespace rafter::launch
