#include "runtime/translator/signals/sampling.h"

#include "runtime/translator/cache/code_map.h"
#include "runtime/translator/cache/regions.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/signals/recovery.h"
#include "runtime/translator/signals/windows.h"

namespace rafter::runtime {
namespace {

void send(const Thread& thread, wire::MessageKind kind, const mcontext_t& context,
          std::uint64_t work) {
  SampleSender& sender = arena::sender();
  const bool has_stack =
      kind == wire::MessageKind::time_sample || kind == wire::MessageKind::work_sample;
  wire::Slot* slot = has_stack ? sender.begin_sample(kind, context) : sender.begin(kind);
  if (slot == nullptr) return;
  slot->header.registers.back() = context.gregs[REG_RIP];
  slot->header.overhead_ns = thread.overhead_ns;
  slot->header.work = work;
  slot->header.whereabouts = thread.bank->region;
  SampleSender::finish(*slot);
}

}  // namespace

// A tick between traces is skipped, and its time goes to the next.
void sample_time(Thread& thread, const mcontext_t& interrupted) {
  mcontext_t context = interrupted;
  std::uint64_t work = 0;
  bool counts_are_stored = true;
  if (regions::holding(context.gregs[REG_RIP]) != nullptr) {
    const RuntimeLock lock;
    const code_cache::Place place = code_cache::place_of(context.gregs[REG_RIP]);
    if (place.trace == nullptr) return;
    // A program that is killed in a long loop then loses no more than one tick's trips.
    if (const Register count = place.site->borrowed.counter;
        place.exact && count != no_register && count != place.site->borrowed.far) {
      thread.bank->counters[place.site->block] = register_in(context, count);
    }
    counts_are_stored = place.site->borrowed.counter == no_register ||
                        (place.exact && place.site->borrowed.counter != place.site->borrowed.far);
    if (arena::settings().tracing != wire::Tracing::always) {
      const std::uint64_t count = thread.bank->counters[place.site->block];
      work = count -
             std::min(count,
                      std::exchange(thread.sampled_counts[{thread.bank->region, place.site->block}],
                                    count));
    }
    recover_registers(thread, place, context);
    code_map::describe_to_host();
  } else if (thread.working_for != 0) {
    context = context_of(thread, thread.working_for);
  } else {
    return;
  }
  using Kind = wire::MessageKind;
  send(thread,
       arena::settings().tracing != wire::Tracing::always && arena::settings().stacks
           ? Kind::time_sample
       : thread.simulating ? Kind::simulating
                           : Kind::running,
       context, work);
  // In a system call, the runtime itself may be about to end the window.
  if (counts_are_stored && thread.working_for == 0) end_window_if_due(thread);
}

void sample_work(Thread& thread, std::uint64_t address, std::uint64_t work) {
  {
    const RuntimeLock lock;
    code_map::describe_to_host();
  }
  send(thread, wire::MessageKind::work_sample, context_of(thread, address), work);
}

}  // namespace rafter::runtime
