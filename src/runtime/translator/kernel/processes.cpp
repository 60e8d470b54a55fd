#include <linux/sched.h>

#include <cerrno>
#include <cstring>

#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/clock/lifetime.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/kernel/families.h"
#include "runtime/translator/markers/markers.h"
#include "runtime/translator/meeting/meeting.h"
#include "runtime/translator/native/departure.h"
#include "runtime/translator/python/tracking.h"
#include "runtime/translator/signals/signals.h"
#include "runtime/translator/thread/translating.h"

namespace rafter::runtime {
namespace {

// Any of the four calls that make a thread or a process.
class Cloning {
 public:
  explicit Cloning(Call& call) : call_(call) {}

  // Returns an error, or 0.
  long read() {
    if (call_.number == SYS_clone3) {
      const std::uint64_t size = call_.arguments[1];
      if (size < CLONE_ARGS_SIZE_VER0) return -EINVAL;
      if (size > sizeof request_) return -E2BIG;
      if (!copy_in(&request_, call_.arguments[0], size)) return -EFAULT;
      call_.arguments[0] = address_of(&request_);
      return 0;
    }
    if (call_.number == SYS_fork) call_.arguments = {SIGCHLD};
    if (call_.number == SYS_vfork) call_.arguments = {CLONE_VM | CLONE_VFORK | SIGCHLD};
    call_.number = SYS_clone;
    request_ = {.flags = call_.arguments[0] & UINT32_MAX,
                .stack = call_.arguments[1],
                .tls = call_.arguments[4]};
    return 0;
  }

  bool has(std::uint64_t flag) const { return (request_.flags & flag) != 0; }
  std::uint64_t thread_pointer() const { return request_.tls; }

  // Gives the child another stack, or none. Returns the stack pointer that the program wants for
  // it.
  std::uint64_t replace_stack(std::uint64_t top) {
    const std::uint64_t wanted = request_.stack + request_.stack_size;
    request_.stack_size = top != 0 ? page_bytes : 0;
    request_.stack = top - request_.stack_size;
    if (call_.number == SYS_clone) call_.arguments[1] = top;
    return wanted != 0 ? wanted : call_.thread->registers.stack_pointer();
  }

 private:
  Call& call_;
  clone_args request_{};
};

void clear_handlers(Thread& thread) {
  for (int signal = 1; signal < NSIG; ++signal) {
    if ((*thread.signals.actions)[signal].handler > 1 || signal == SIGTRAP)
      set_action(thread, signal, {});
  }
}

long fork_process(Call& call, Cloning& cloning) {
  Thread& thread = *call.thread;
  const std::uint64_t stack_pointer = cloning.replace_stack(0);
  RuntimeLock lock;
  wire::ProcessRecord* child = errands::is_attached ? nullptr : arena::register_child();
  if (child == nullptr && !errands::is_attached) return SYSTEM_CALL_NOT_MADE;
  const long result = call.make();
  if (result != 0) {
    if (child != nullptr) arena::forget(child);
    return result;
  }
  // Nothing may use %gs until `adopt`: the parent's bank is not mapped here.
  if (cloning.has(CLONE_SETTLS)) lock.program_pointer = cloning.thread_pointer();
  RuntimeLock::reclaim_thread_pointer();
  thread.registers.stack_pointer() = stack_pointer;
  thread.signals.held_trap.reset();
  if (cloning.has(CLONE_CLEAR_SIGHAND)) clear_handlers(thread);
  if (child == nullptr) return 0;
  arena::become(child);
  keep_only(thread);
  code_map::forget_described();
  if (thread.bank != nullptr) adopt(thread);
  return 0;
}

// It has none of the arena.
[[noreturn]] void release_forked_child(const Call& call, SignalSet mask) {
  Thread& thread = *call.thread;
  restore_actions(*thread.signals.actions);
  thread.registers.end_system_call(0, call.next);
  thread.signals.parting_mask = mask;
  depart_from_system_call(thread, call.next);
}

Thread* prepare_child(const Call& call, const Cloning& cloning) {
  const Thread& parent = *call.thread;
  const RuntimeLock lock;
  Thread* made = new_thread(parent.regions);
  if (made == nullptr) return nullptr;
  Thread& child = *made;
  child.registers = parent.registers;
  child.registers.end_system_call(0, call.next);
  std::memcpy(child.vectors, parent.vectors, vector_state_bytes);
  child.start_at = call.next;
  child.python.creator = call.thread;
  child.borrows_process = parent.borrows_process || !cloning.has(CLONE_THREAD);
  child.clears_handlers = cloning.has(CLONE_CLEAR_SIGHAND);
  child.ends_by_parent = cloning.has(CLONE_VFORK);
  child.signals.trap_blocked = parent.signals.trap_blocked;
  child.signals.actions = parent.signals.actions;
  if (!cloning.has(CLONE_SIGHAND)) {
    child.private_actions = *parent.signals.actions;
    child.signals.actions = &child.private_actions;
  }
  if (cloning.has(CLONE_VFORK)) child.signals.alternate_stack = parent.signals.alternate_stack;
  return made;
}

long share_memory(Call& call, Cloning& cloning, SignalSet mask) {
  Thread* child = prepare_child(call, cloning);
  if (child == nullptr) return SYSTEM_CALL_NOT_MADE;
  child->registers.stack_pointer() = cloning.replace_stack(child->stack_top);
  child->start_mask = mask;
  call.thread->is_still = cloning.has(CLONE_VFORK);
  const long result = rafter_clone(call.number, call.arguments.data(), child);
  if (failed(result) || cloning.has(CLONE_VFORK)) {
    child->regions->release(arena::sender().regions());
    child->in_use = false;
  }
  return result;
}

long clone(Call& call) {
  Cloning cloning(call);
  if (const long error = cloning.read()) return error;
  SignalSet mask = 0;
  if (!block_all_signals(mask)) return SYSTEM_CALL_NOT_MADE;
  const long result =
      cloning.has(CLONE_VM) ? share_memory(call, cloning, mask) : fork_process(call, cloning);
  if (result == 0 && errands::is_attached) release_forked_child(call, mask);
  meeting::attend(*call.thread, call.next);
  if (meeting::has_left(*call.thread)) {
    call.thread->signals.parting_mask = mask;
  } else {
    set_mask(mask);
  }
  return result;
}

long exit(Call& call) {
  Thread& thread = *call.thread;
  if (SignalSet mask = 0; !block_all_signals(mask)) return SYSTEM_CALL_NOT_MADE;
  retire(thread);
  if (!thread.ends_by_parent) thread.regions->release(arena::sender().regions());
  if (call.number == SYS_exit && !thread.ends_by_parent) {
    rafter_exit_thread(static_cast<long>(call.arguments[0]), &thread.in_use);
  }
  if (!thread.borrows_process) arena::process().leaving = true;
  return call.make();
}

}  // namespace

void rafter_start_thread(Thread* thread) {
  if (thread->clears_handlers) clear_handlers(*thread);
  adopt(*thread);
  follow_creator(*thread);
  python::catch_up(*thread);
  std::uint64_t entry = 0;
  {
    const Translating translating(*thread);
    entry = code_cache::entry_for(*thread, thread->start_at);
  }
  set_mask(thread->start_mask);
  rafter_resume(entry);
}

Result process_call(Call& call) {
  switch (call.number) {
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
      return clone(call);
    case SYS_exit:
    case SYS_exit_group:
      return exit(call);
    default:
      return std::nullopt;
  }
}

}  // namespace rafter::runtime
