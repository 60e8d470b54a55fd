// The system calls that native code still brings to the runtime; see native/diversions.h.
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/kernel/families.h"
#include "runtime/translator/native/sampler.h"

namespace rafter::runtime {
namespace {

Result keep_tick_handler(const Call& call) {
  if (static_cast<int>(call.arguments[0]) != native_sampler::tick_signal) return std::nullopt;
  KernelAction* action = native_sampler::displaced_action();
  if (action == nullptr) return std::nullopt;
  const KernelAction earlier = *action;
  if (call.arguments[1] != 0 && !copy_in(*action, call.arguments[1])) return -EFAULT;
  return call.arguments[2] == 0 || copy_out(call.arguments[2], &earlier, sizeof earlier) ? 0
                                                                                         : -EFAULT;
}

}  // namespace

bool rafter_on_native_call(std::uint64_t* words) {
  Call call{nullptr, static_cast<int>(words[0])};
  std::copy_n(words + 1, call.arguments.size(), call.arguments.begin());
  // The C library does this first in each new thread and each forked child.
  if (call.number == SYS_set_robust_list) native_sampler::adopt_newcomer();
  Result result = call.number == SYS_rt_sigaction ? keep_tick_handler(call) : exec_call(call);
  if (!result) result = self_call(call);
  if (!result) result = processor_call(call);
  if (result) words[0] = *result;
  return result.has_value();
}

}  // namespace rafter::runtime
