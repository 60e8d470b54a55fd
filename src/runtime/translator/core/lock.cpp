#include "runtime/translator/core/lock.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <linux/futex.h>
#include <sys/auxv.h>

#include <atomic>

#include "runtime/common/system_call.h"

namespace rafter::runtime {
namespace {

enum State : int { open, held, contended };

std::atomic<int> state;
bool has_base_instructions;
std::uint64_t runtime_fs;

void set_fs(std::uint64_t base) {
  if (has_base_instructions) {
    asm volatile("wrfsbase %0" : : "r"(base) : "memory");
  } else {
    system_call(SYS_arch_prctl, ARCH_SET_FS, base);
  }
}

}  // namespace

void RuntimeLock::set_up() {
  has_base_instructions = (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0;
  runtime_fs = get_fs();
}

void RuntimeLock::reclaim_fs() { set_fs(runtime_fs); }

void RuntimeLock::forget_holder() { state = open; }

RuntimeLock::RuntimeLock() : program_fs(get_fs()) {
  int expected = open;
  if (!state.compare_exchange_strong(expected, held)) {
    while (state.exchange(contended) != open) {
      system_call(SYS_futex, &state, FUTEX_WAIT_PRIVATE, contended, nullptr);
    }
  }
  set_fs(runtime_fs);
}

RuntimeLock::~RuntimeLock() {
  set_fs(program_fs);
  if (state.exchange(open) == contended) system_call(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 1);
}

std::uint64_t get_fs() {
  std::uint64_t base = 0;
  if (has_base_instructions) {
    asm volatile("rdfsbase %0" : "=r"(base));
  } else {
    system_call(SYS_arch_prctl, ARCH_GET_FS, &base);
  }
  return base;
}

void set_gs(const void* base) {
  if (has_base_instructions) {
    asm volatile("wrgsbase %0" : : "r"(base) : "memory");
  } else {
    system_call(SYS_arch_prctl, ARCH_SET_GS, base);
  }
}

}  // namespace rafter::runtime
