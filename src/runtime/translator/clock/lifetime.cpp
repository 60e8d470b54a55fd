#include "runtime/translator/clock/lifetime.h"

#include "runtime/translator/bursts/stages.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/thread/windows.h"

namespace rafter::runtime {

void adopt_without_ticks(Thread& thread) {
  thread.id = this_thread_id();
  thread.timer = -1;
  set_bank_pointer(thread.bank);
  system_call(SYS_sigaltstack, &thread.signal_stack, nullptr);
  join_schedule(thread);
}

void start_ticks(Thread& thread) {
  if (!thread.borrows_process) thread.timer = start_cpu_timer(thread.id, SIGTRAP, &arena::sender());
}

void retire(Thread& thread) {
  settle(thread);
  if (thread.timer < 0) return;
  end_window(thread);
  system_call(SYS_timer_delete, thread.timer);
  thread.timer = -1;
  if (wire::Slot* slot = arena::sender().begin(wire::MessageKind::thread_end)) send(thread, *slot);
  thread.overhead_ns = 0;
}

}  // namespace rafter::runtime
