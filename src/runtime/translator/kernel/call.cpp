#include "runtime/translator/thread/call.h"

#include "runtime/translator/meeting/meeting.h"

#include <tuple>

namespace rafter::runtime {

long Call::make() const {
  if (thread != nullptr) return rafter_system_call(number, arguments.data());
  return std::apply([&](auto... each) { return system_call(number, each...); }, arguments);
}

long Call::wait() const {
  if (thread == nullptr) return make();
  [[maybe_unused]] const volatile wire::Waiting waiting{wire::Waiting::mark, thread->working_for,
                                                        thread->registers.stack_pointer(),
                                                        thread->registers.frame_pointer()};
  thread->waiting_since_ns = monotonic_ns();
  thread->is_still = true;
  const long result = make();
  meeting::attend(*thread, next);
  return result;
}

}  // namespace rafter::runtime
