#include "runtime/translator/attach/gate.h"

#include <linux/futex.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/clock/lifetime.h"
#include "runtime/translator/dispatcher.h"
#include "runtime/translator/markers/markers.h"
#include "runtime/translator/native/farewell.h"
#include "runtime/translator/native/resumption.h"
#include "runtime/translator/python/tracking.h"
#include "runtime/translator/signals/signals.h"
#include "runtime/translator/thread/translating.h"

namespace rafter::runtime {
namespace {

using wire::StoppedThread;

std::uint64_t gate_stacks;
std::atomic<std::uint32_t> at_gate;
std::atomic<std::uint32_t> turned_back;
std::atomic<int> is_gate_open;
std::vector<Thread*> admitted;  // in the order of their stacks

StoppedCall call_of(const StoppedThread& stopped) {
  return {stopped.restart, stopped.address, stopped.waiting_since_ns, stopped.signal_mask};
}

[[noreturn]] void turn_back(const StoppedThread& stopped, std::byte* vectors) {
  ThreadState state{.registers = {stopped.registers, stopped.flags}, .vectors = vectors};
  ++turned_back;
  farewell::leave(state, stopped.signal_mask, resume(call_of(stopped), nullptr, state.registers));
}

[[noreturn]] void enter_translator(Thread& thread, const StoppedThread& stopped,
                                   const std::byte* vectors) {
  thread.registers = {stopped.registers, stopped.flags};
  std::memcpy(thread.vectors, vectors, vector_state_bytes);
  system_call(SYS_sigaltstack, nullptr, &thread.signals.alternate_stack);
  const SignalSet mask = take_over_mask(thread, stopped.signal_mask);
  adopt_without_ticks(thread);
  follow_creator(thread);
  python::catch_up(thread);
  if (wire::Slot* slot = arena::sender().begin(wire::MessageKind::thread_found))
    send(thread, *slot);
  const std::uint64_t address = resume(call_of(stopped), thread.signals.actions, thread.registers);
  std::uint64_t entry = 0;
  if (stopped.restart == wire::Restart::continued && address != stopped.address) {
    // The kernel forgets what it is to continue when any handler returns, and so at a tick.
    set_mask(mask);
    entry = make_system_call(thread, stopped.address);
  } else {
    {
      const Translating translating(thread);
      entry = code_cache::entry_for(thread, address);
    }
    set_mask(mask);
  }
  start_ticks(thread);
  rafter_resume(entry);
}

}  // namespace

void rafter_on_gate(const StoppedThread* stopped, std::byte* vectors) {
  ++at_gate;
  while (is_gate_open == 0) system_call(SYS_futex, &is_gate_open, FUTEX_WAIT_PRIVATE, 0, nullptr);
  if (admitted.empty()) turn_back(*stopped, vectors);
  enter_translator(*admitted[(address_of(stopped) - gate_stacks) / StoppedThread::stack_bytes],
                   *stopped, vectors);
}

void gate::set_up(wire::Attachment& attachment) {
  attachment.stacks = gate_stacks =
      address_of(pages::allocate(attachment.most_threads * StoppedThread::stack_bytes));
  attachment.gate = address_of(rafter_gate);
}

std::uint32_t gate::arrivals() { return at_gate; }

const StoppedThread& gate::arrived(std::uint32_t index) {
  return *pointer_to<StoppedThread>(StoppedThread::address_in(gate_stacks, index));
}

void gate::admit_all() {
  // Who started whom is not known, so all are in the regions of the first.
  while (admitted.size() < at_gate && !errands::is_wanted(errands::go_native))
    admitted.push_back(new_thread(admitted.empty() ? nullptr : admitted.front()->regions));
  if (errands::is_wanted(errands::go_native)) return admitted.clear();
  take_over_actions(*admitted.front());
  for (Thread* thread : admitted) thread->signals.actions = admitted.front()->signals.actions;
}

void gate::open() {
  is_gate_open = 1;
  system_call(SYS_futex, &is_gate_open, FUTEX_WAKE_PRIVATE, INT_MAX);
}

bool gate::has_threads_inside() {
  if (admitted.empty()) return turned_back != at_gate;
  const RuntimeLock lock;
  return std::ranges::any_of(
      all_threads(), [](const Thread* thread) { return thread->in_use && !thread->has_departed; });
}

}  // namespace rafter::runtime
