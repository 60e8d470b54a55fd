#include "runtime/translator/signals/signals.h"

namespace rafter::runtime {
namespace {

SignalActions process_actions;

}  // namespace

long set_action(Thread& thread, int signal, const KernelAction& action) {
  KernelAction real = action;
  if (action.handler > 1 || signal == SIGTRAP) {
    const std::uint64_t kept =
        signal == SIGTRAP ? SA_RESTART : action.flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT);
    real = {.handler = address_of(on_signal),
            .flags = kept | SA_SIGINFO | SA_ONSTACK | KernelAction::has_restorer,
            .restorer = address_of(rafter_return_from_signal),
            .mask = all_signals};
  }
  const long result = system_call(SYS_rt_sigaction, signal, &real, nullptr, sizeof(SignalSet));
  if (result != 0) return result;
  KernelAction& recorded = (*thread.signals.actions)[signal] = action;
  recorded.mask &= ~(only(SIGKILL) | only(SIGSTOP));
  return 0;
}

void take_over_actions(Thread& first) {
  first.signals.actions = &process_actions;
  for (int signal = 1; signal < NSIG; ++signal) {
    KernelAction& action = process_actions[signal];
    system_call(SYS_rt_sigaction, signal, nullptr, &action, sizeof(SignalSet));
    if (action.handler > 1 || signal == SIGTRAP) set_action(first, signal, action);
  }
}

SignalSet take_over_mask(Thread& thread, SignalSet mask) {
  thread.signals.trap_blocked = (mask & only(SIGTRAP)) != 0;
  return mask & ~only(SIGTRAP);
}

void restore_actions(const SignalActions& actions) {
  // This discards the ticks that are still pending.
  const KernelAction ignoring{.handler = 1};
  system_call(SYS_rt_sigaction, SIGTRAP, &ignoring, nullptr, sizeof(SignalSet));
  for (int signal = 1; signal < NSIG; ++signal) {
    if (actions[signal].handler > 1 || signal == SIGTRAP)
      system_call(SYS_rt_sigaction, signal, &actions[signal], nullptr, sizeof(SignalSet));
  }
}

SignalSet set_mask(SignalSet mask) {
  SignalSet earlier = 0;
  system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &earlier, sizeof mask);
  return earlier;
}

bool block_all_signals(SignalSet& earlier) {
  const std::array<std::uint64_t, 6> arguments{SIG_SETMASK, address_of(&all_signals),
                                               address_of(&earlier), sizeof earlier};
  return rafter_system_call(SYS_rt_sigprocmask, arguments.data()) == 0;
}

void send_again(const siginfo_t& info) {
  system_call(SYS_rt_tgsigqueueinfo, system_call(SYS_getpid), this_thread_id(), info.si_signo,
              &info);
}

void set_trap_blocked(Thread& thread, bool blocked) {
  thread.signals.trap_blocked = blocked;
  if (blocked || !thread.signals.held_trap) return;
  send_again(*std::exchange(thread.signals.held_trap, std::nullopt));
}

void die_of(int signal) {
  const KernelAction by_default;
  system_call(SYS_rt_sigaction, signal, &by_default, nullptr, sizeof(SignalSet));
  set_mask(~only(signal));
  for (;;) system_call(SYS_tkill, this_thread_id(), signal);
}

}  // namespace rafter::runtime
