#include "runtime/translator/native/departure.h"

#include <cstring>

#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/errands.h"
#include "runtime/translator/native/diversions.h"
#include "runtime/translator/native/farewell.h"
#include "runtime/translator/native/sampler.h"
#include "runtime/translator/signals/signals.h"

namespace rafter::runtime {
namespace {

// With all signals blocked. Returns the program's mask, given the one that the runtime kept.
SignalSet depart(Thread& thread, SignalSet mask) {
  SignalState& signals = thread.signals;
  if (signals.actions == &thread.private_actions) restore_actions(thread.private_actions);
  if (!thread.borrows_process) native_sampler::adopt(thread);
  if (thread.deferred) {
    send_again(signals.info);
    mask = signals.interrupted_mask;
  }
  if (signals.held_trap) send_again(*signals.held_trap);
  set_bank_pointer(nullptr);
  thread.has_departed = true;
  return mask | (signals.trap_blocked ? only(SIGTRAP) : 0);
}

}  // namespace

void prepare_departure(const Thread& thread) {
  for (Thread* each : all_threads()) {
    if (each->timer >= 0) system_call(SYS_timer_delete, std::exchange(each->timer, -1));
  }
  restore_actions(*thread.signals.actions);
  if (!errands::is_attached) {
    if (!arena::head().lets_go) native_sampler::start(*thread.regions);
    divert_system_calls_and_markers();
  }
  arena::process().leaving = true;
}

void depart_from_handler(Thread& thread, ucontext_t& context) {
  mask_of(context) = depart(thread, mask_of(context));
  context.uc_stack = thread.signals.alternate_stack;
  // On newer kernels, a return from the alternate stack cannot change that stack.
  auto* copy = pointer_to<ucontext_t>(thread.stack_top) - 1;
  std::memcpy(copy, &context, offsetof(ucontext_t, uc_sigmask) + sizeof(SignalSet));
  rafter_return_through(copy);
}

void depart_from_system_call(Thread& thread, std::uint64_t address) {
  const SignalSet mask =
      depart(thread, thread.signals.parting_mask.value_or(set_mask(all_signals)));
  system_call(SYS_sigaltstack, &thread.signals.alternate_stack, nullptr);
  farewell::leave(thread, mask, address);
}

}  // namespace rafter::runtime
