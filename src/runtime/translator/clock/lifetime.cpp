#include "runtime/translator/clock/lifetime.h"

#include "runtime/translator/bursts/stages.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/thread/windows.h"

namespace rafter::runtime {

void adopt(Thread& thread) {
  set_bank_pointer(thread.bank);
  system_call(SYS_sigaltstack, &thread.signal_stack, nullptr);
  join_schedule(thread);
  thread.timer =
      thread.borrows_process ? -1 : start_cpu_timer(this_thread_id(), SIGTRAP, &arena::sender());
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
