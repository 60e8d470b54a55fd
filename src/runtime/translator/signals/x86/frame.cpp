#include "runtime/translator/signals/frame.h"

#include <cerrno>
#include <cstring>

#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/thread/translating.h"

namespace rafter::runtime {
namespace {

constexpr std::size_t context_bytes = offsetof(ucontext_t, uc_sigmask) + sizeof(SignalSet);
constexpr std::uint64_t red_zone = 128;
constexpr int auto_disarm = INT32_MIN;
constexpr greg_t direction_flag = 0x400;
constexpr std::size_t smallest_stack = 2048;

struct Frame {
  std::uint64_t return_address;
  std::array<std::byte, context_bytes> context;
  siginfo_t info;
};

bool holds(const stack_t& stack, std::uint64_t pointer) {
  return pointer - address_of(stack.ss_sp) - 1 < stack.ss_size;
}

bool is_on(const stack_t& stack, std::uint64_t pointer) {
  return (stack.ss_flags & auto_disarm) == 0 && holds(stack, pointer);
}

std::size_t size_of(const _libc_fpstate& state) {
  _fpx_sw_bytes extension{};
  std::memcpy(&extension, pointer_to<void>(address_of(&state + 1) - sizeof extension),
              sizeof extension);
  return extension.magic1 == FP_XSTATE_MAGIC1 ? extension.extended_size : sizeof state;
}

// Returns where the frame is, or 0 if it cannot be written.
std::uint64_t push_frame(const Thread& thread, const KernelAction& action, const siginfo_t& info,
                         const ucontext_t& context) {
  const stack_t& alternate = thread.signals.alternate_stack;
  std::uint64_t top = context.uc_mcontext.gregs[REG_RSP] - red_zone;
  if ((action.flags & SA_ONSTACK) != 0 && alternate.ss_size != 0 && !is_on(alternate, top)) {
    top = address_of(alternate.ss_sp) + alternate.ss_size;
  }
  const std::size_t vector_bytes = size_of(*context.uc_mcontext.fpregs);
  const std::uint64_t vectors = (top - vector_bytes) & ~63UL;
  const std::uint64_t start = ((vectors - sizeof(Frame)) & ~15UL) - 8;
  if (holds(alternate, top) && !holds(alternate, start)) return 0;

  ucontext_t saved{};
  std::memcpy(&saved, &context, context_bytes);
  saved.uc_stack = alternate;
  saved.uc_mcontext.fpregs = pointer_to<_libc_fpstate>(vectors);
  if (thread.signals.trap_blocked) mask_of(saved) |= only(SIGTRAP);
  Frame frame{.return_address = action.restorer, .info = info};
  std::memcpy(frame.context.data(), &saved, context_bytes);
  const bool written = copy_out(vectors, context.uc_mcontext.fpregs, vector_bytes) &&
                       copy_out(start, &frame, sizeof frame);
  return written ? start : 0;
}

long set_alternate_stack(Thread& thread, stack_t stack, std::uint64_t stack_pointer) {
  if (is_on(thread.signals.alternate_stack, stack_pointer)) return -EPERM;
  const int mode = stack.ss_flags & ~auto_disarm;
  if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE) return -EINVAL;
  if (mode == SS_DISABLE) stack = {.ss_flags = stack.ss_flags};
  if (mode != SS_DISABLE && stack.ss_size < smallest_stack) return -ENOMEM;
  thread.signals.alternate_stack = stack;
  return 0;
}

}  // namespace

void enter_handler(Thread& thread, const siginfo_t& info, SignalSet base_mask,
                   ucontext_t& context) {
  const int signal = info.si_signo;
  const KernelAction action = (*thread.signals.actions)[signal];
  if (action.handler <= 1) {
    // The action changed while the signal was deferred.
    if (action.handler == 0) system_call(SYS_tkill, this_thread_id(), signal);
    return;
  }
  const std::uint64_t frame = push_frame(thread, action, info, context);
  if (frame == 0) {
    if (signal == SIGSEGV || (*thread.signals.actions)[SIGSEGV].handler <= 1 ||
        (base_mask & only(SIGSEGV)) != 0) {
      die_of(SIGSEGV);
    }
    return enter_handler(thread, {.si_signo = SIGSEGV, .si_code = SI_KERNEL}, base_mask, context);
  }
  if ((action.flags & SA_RESETHAND) != 0)
    set_action(thread, signal, {0, action.flags, action.restorer, action.mask});
  if ((thread.signals.alternate_stack.ss_flags & auto_disarm) != 0) {
    thread.signals.alternate_stack = {.ss_flags = SS_DISABLE};
  }
  const SignalSet mask =
      base_mask | action.mask | ((action.flags & SA_NODEFER) != 0 ? 0 : only(signal));
  thread.signals.trap_blocked = thread.signals.trap_blocked || (mask & only(SIGTRAP)) != 0;
  mask_of(context) = mask & ~only(SIGTRAP);
  greg_t* registers = context.uc_mcontext.gregs;
  registers[REG_RDI] = signal;
  registers[REG_RSI] = static_cast<greg_t>(frame) + greg_t{offsetof(Frame, info)};
  registers[REG_RDX] = static_cast<greg_t>(frame) + greg_t{offsetof(Frame, context)};
  registers[REG_RAX] = 0;
  registers[REG_RSP] = static_cast<greg_t>(frame);
  registers[REG_RIP] = static_cast<greg_t>(action.handler);
  registers[REG_EFL] &= ~direction_flag;
  context.uc_mcontext.fpregs = nullptr;  // the kernel then resets them, as it does for a handler
}

long return_from_handler(Thread& thread) {
  SignalSet earlier = 0;
  if (!block_all_signals(earlier)) return SYSTEM_CALL_NOT_MADE;
  ucontext_t context{};
  if (!copy_in(&context, thread.registers.stack_pointer(), context_bytes)) die_of(SIGSEGV);
  greg_t* registers = context.uc_mcontext.gregs;
  set_alternate_stack(thread, context.uc_stack, registers[REG_RSP]);
  set_trap_blocked(thread, (mask_of(context) & only(SIGTRAP)) != 0);
  mask_of(context) &= ~only(SIGTRAP);
  context.uc_stack = thread.signal_stack;
  set_stepping(context.uc_mcontext, false);
  {
    const Translating translating(thread);
    registers[REG_RIP] = static_cast<greg_t>(code_cache::entry_for(thread, registers[REG_RIP]));
  }
  thread.working_for = 0;
  rafter_return_through(&context);
}

long change_alternate_stack(Thread& thread, std::uint64_t wanted, std::uint64_t earlier) {
  stack_t current = thread.signals.alternate_stack;
  const int mode = current.ss_size == 0                               ? SS_DISABLE
                   : is_on(current, thread.registers.stack_pointer()) ? SS_ONSTACK
                                                                      : 0;
  current.ss_flags = (current.ss_flags & auto_disarm) | mode;
  if (wanted != 0) {
    stack_t stack{};
    if (!copy_in(stack, wanted)) return -EFAULT;
    if (const long error = set_alternate_stack(thread, stack, thread.registers.stack_pointer()))
      return error;
  }
  return earlier == 0 || copy_out(earlier, &current, sizeof current) ? 0 : -EFAULT;
}

}  // namespace rafter::runtime
