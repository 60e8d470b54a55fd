// The calls that set x86-64's own state, some of which the translator needs for itself.
#include <asm/prctl.h>

#include <cerrno>

#include "runtime/translator/core/errands.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/kernel/families.h"

namespace rafter::runtime {

Result processor_call(Call& call) {
  if (call.number != SYS_arch_prctl) return std::nullopt;
  constexpr std::uint64_t enable_shadow_stack = 0x5001;
  const std::uint64_t zero = 0;
  switch (call.arguments[0]) {
    case ARCH_SET_GS:
      errands::give_up(wire::Refusal::uses_gs, program_path());
      return SYSTEM_CALL_NOT_MADE;
    case enable_shadow_stack:
      errands::give_up(wire::Refusal::shadow_stack, program_path());
      return SYSTEM_CALL_NOT_MADE;
    case ARCH_GET_GS:
      return copy_out(call.arguments[1], &zero, sizeof zero) ? 0 : -EFAULT;
    default:
      return std::nullopt;
  }
}

}  // namespace rafter::runtime
