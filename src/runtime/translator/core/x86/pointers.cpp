// The thread pointer is %fs, and the bank's is %gs.
#include "runtime/translator/core/pointers.h"

#include <asm/hwcap2.h>
#include <sys/auxv.h>

#include "runtime/common/system_call.h"

namespace rafter::runtime {
namespace {

bool has_base_instructions;

}  // namespace

void set_up_pointers() { has_base_instructions = (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0; }

std::uint64_t thread_pointer() {
  if (!has_base_instructions) return ask_for_thread_pointer();
  std::uint64_t base = 0;
  asm volatile("rdfsbase %0" : "=r"(base));
  return base;
}

void set_thread_pointer(std::uint64_t base) {
  if (has_base_instructions) {
    asm volatile("wrfsbase %0" : : "r"(base) : "memory");
  } else {
    system_call(SYS_arch_prctl, ARCH_SET_FS, base);
  }
}

void set_bank_pointer(const void* base) {
  if (has_base_instructions) {
    asm volatile("wrgsbase %0" : : "r"(base) : "memory");
  } else {
    system_call(SYS_arch_prctl, ARCH_SET_GS, base);
  }
}

std::uint64_t own_slot(std::uint64_t offset) {
  asm volatile("mov %%gs:(%0), %0" : "+r"(offset));
  return offset;
}

}  // namespace rafter::runtime
