#include "launch/signal_relay.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>

namespace rafter::launch {
namespace {

bool asks_to_stop(int signal) {
  constexpr std::array all{SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGALRM, SIGXCPU, SIGPWR};
  return std::ranges::count(all, signal) != 0;
}

// Only the program knows what it means.
bool is_the_programs_own(int signal) {
  return signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGVTALRM || signal == SIGIO ||
         signal >= SIGRTMIN;
}

// A signal does not say whether it was sent to one process or to its group. A second process in the
// group tells them apart, so that the program never gets the same signal twice.
[[noreturn]] void witness(const sigset_t& signals, int report) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "signal-witness");
  for (const int stream : {0, 1, 2}) {
    if (stream != report) close(stream);
  }
  for (int signal = 0; sigwait(&signals, &signal) == 0;) {
    if (write(report, &signal, sizeof signal) < 0) break;
  }
  _exit(0);
}

}  // namespace

SignalRelay::SignalRelay() {
  sigset_t signals;
  sigemptyset(&signals);
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    if (!asks_to_stop(signal) && !is_the_programs_own(signal)) continue;
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  sigprocmask(SIG_BLOCK, &signals, &original_mask_);
  const struct sigaction by_default{};
  sigaction(SIGCHLD, &by_default, &original_child_action_);
  witness_ = checked(fork(), "start a process");
  if (witness_ == 0) witness(signals, witnessed_.writer.get());

  for (const int signal : {SIGCHLD, SIGPIPE, SIGXFSZ}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  arrivals_ =
      Descriptor(checked(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch signals"));
}

// The signals stay blocked, so that a second Ctrl-C cannot stop the profile from being saved.
SignalRelay::~SignalRelay() {
  kill(witness_, SIGKILL);
  waitpid(witness_, nullptr, 0);
}

bool SignalRelay::reached_whole_group(int signal) const {
  pollfd report{witnessed_.reader.get(), POLLIN};
  int seen = 0;
  while (seen != signal && poll(&report, 1, 100) > 0 && read(report.fd, &seen, sizeof seen) > 0) {
  }
  return seen == signal;
}

void SignalRelay::relay(std::optional<pid_t> program) {
  for (signalfd_siginfo info{}; read(arrivals_.get(), &info, sizeof info) > 0;) {
    const auto signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGCHLD || signal == SIGPIPE || signal == SIGXFSZ) continue;
    // Rafter has passed its own limit on CPU time. The program has one to itself.
    if (signal == SIGXCPU && info.ssi_code == SI_KERNEL) continue;
    const bool is_own = program && static_cast<pid_t>(info.ssi_pid) == *program;
    if (!is_own) latest_ = signal;
    if (!is_own && asks_to_stop(signal)) interruption_ = signal;
    if (program && !reached_whole_group(signal) && !is_own) kill(*program, signal);
  }
}

void SignalRelay::restore_in_child() const {
  sigaction(SIGCHLD, &original_child_action_, nullptr);
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

}  // namespace rafter::launch
