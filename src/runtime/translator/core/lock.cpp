#include "runtime/translator/core/lock.h"

#include <linux/futex.h>

#include <atomic>

#include "runtime/common/system_call.h"
#include "runtime/translator/core/pointers.h"

namespace rafter::runtime {
namespace {

enum State : int { unlocked, held, contended };

std::atomic<int> lock_state;
std::uint64_t runtime_pointer;

}  // namespace

void RuntimeLock::set_up() {
  set_up_pointers();
  runtime_pointer = thread_pointer();
}

void RuntimeLock::reclaim_thread_pointer() { set_thread_pointer(runtime_pointer); }

void RuntimeLock::forget_holder() { lock_state = unlocked; }

RuntimeLock::RuntimeLock() : program_pointer(thread_pointer()) {
  int expected = unlocked;
  if (!lock_state.compare_exchange_strong(expected, held)) {
    while (lock_state.exchange(contended) != unlocked) {
      system_call(SYS_futex, &lock_state, FUTEX_WAIT_PRIVATE, contended, nullptr);
    }
  }
  set_thread_pointer(runtime_pointer);
}

RuntimeLock::~RuntimeLock() {
  set_thread_pointer(program_pointer);
  if (lock_state.exchange(unlocked) == contended)
    system_call(SYS_futex, &lock_state, FUTEX_WAKE_PRIVATE, 1);
}

}  // namespace rafter::runtime
