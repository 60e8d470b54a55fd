#include <cerrno>

#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/kernel/families.h"
#include "runtime/translator/signals/frame.h"

namespace rafter::runtime {
namespace {

long change_action(Call& call) {
  const auto signal = static_cast<int>(call.arguments[0]);
  if (signal < 1 || signal >= NSIG || call.arguments[3] != sizeof(SignalSet)) return -EINVAL;
  const KernelAction earlier = (*call.thread->signals.actions)[signal];
  if (call.arguments[1] != 0) {
    KernelAction action;
    if (!copy_in(action, call.arguments[1])) return -EFAULT;
    SignalSet mask = 0;
    if (!block_all_signals(mask)) return SYSTEM_CALL_NOT_MADE;
    const long error = set_action(*call.thread, signal, action);
    set_mask(mask);
    if (error != 0) return error;
  }
  return call.arguments[2] == 0 || copy_out(call.arguments[2], &earlier, sizeof earlier) ? 0
                                                                                         : -EFAULT;
}

long change_mask(Call& call) {
  const bool was_blocked = call.thread->signals.trap_blocked;
  bool blocked = was_blocked;
  SignalSet set = 0;
  if (call.arguments[1] != 0) {
    if (!copy_in(set, call.arguments[1])) return -EFAULT;
    const auto how = static_cast<int>(call.arguments[0]);
    const bool is_named = (set & only(SIGTRAP)) != 0;
    if (is_named || how == SIG_SETMASK) blocked = is_named && how != SIG_UNBLOCK;
    set &= ~only(SIGTRAP);
    call.arguments[1] = address_of(&set);
  }
  const long result = call.make();
  if (result != 0) return result;
  if (call.arguments[2] != 0 && was_blocked)
    *pointer_to<SignalSet>(call.arguments[2]) |= only(SIGTRAP);
  set_trap_blocked(*call.thread, blocked);
  return 0;
}

// A handler that ends such a wait runs with the wait's mask, which the kernel does not report.
long wait_with_mask(Call& call, std::uint64_t mask_at) {
  if (SignalSet mask = 0; mask_at != 0 && copy_in(mask, mask_at))
    call.thread->signals.waiting_mask = mask;
  const long result = call.wait();
  call.thread->signals.waiting_mask.reset();
  return result;
}

}  // namespace

Result signal_call(Call& call) {
  switch (call.number) {
    case SYS_rt_sigaction:
      return change_action(call);
    case SYS_rt_sigprocmask:
      return change_mask(call);
    case SYS_sigaltstack:
      return change_alternate_stack(*call.thread, call.arguments[0], call.arguments[1]);
    case SYS_rt_sigreturn:
      return return_from_handler(*call.thread);
    case SYS_rt_sigsuspend:
      return wait_with_mask(call, call.arguments[0]);
    case SYS_ppoll:
      return wait_with_mask(call, call.arguments[3]);
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
      return wait_with_mask(call, call.arguments[4]);
    case SYS_pselect6: {
      std::uint64_t mask_at = 0;
      if (call.arguments[5] != 0) copy_in(mask_at, call.arguments[5]);
      return wait_with_mask(call, mask_at);
    }
    default:
      return std::nullopt;
  }
}

}  // namespace rafter::runtime
