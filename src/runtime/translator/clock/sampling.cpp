#include "runtime/translator/clock/sampling.h"

#include "runtime/translator/bursts/stages.h"
#include "runtime/translator/cache/recovery.h"
#include "runtime/translator/clock/pace.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/thread/windows.h"
#include "runtime/translator/x86/regions.h"

namespace rafter::runtime {
namespace {

using wire::MessageKind;

void send_tick(Thread& thread, const mcontext_t& context, bool is_own, bool is_counting) {
  const bool is_timed =
      arena::settings().tracing != wire::Tracing::always && arena::settings().stacks;
  SampleSender& sender = arena::sender();
  const bool is_following = thread.pacing.following.since_ns != 0;
  const bool is_clocked = thread.is_translating || thread.pacing.is_tracing || is_following;
  is_own = is_own || is_following;
  wire::Slot* slot =
      !is_timed ? sender.begin(thread.simulating ? MessageKind::simulating : MessageKind::running)
      : is_own  ? sender.begin(is_clocked ? MessageKind::clocked_time : MessageKind::own_time)
                : sender.begin_sample(MessageKind::time_sample, context);
  if (slot == nullptr) return;
  on_tick(thread, slot->header.cpu_ns - slot->header.system_ns, !is_own);
  slot->header.registers.back() = program_counter(context);
  slot->header.is_counting = is_counting;
  send(thread, *slot);
}

void sample_translated_code(Thread& thread, mcontext_t context) {
  code_cache::Place place;
  {
    const RuntimeLock lock;
    place = code_cache::place_of(program_counter(context));
    code_map::describe_to_host();
  }
  if (place.trace == nullptr) return send_tick(thread, context, true, false);
  const Site& site = *place.site;
  const Register count = site.borrowed.counter;
  const bool holds_count = place.exact && count != no_register && count != site.borrowed.far;
  // A program that is killed in a long loop then loses no more than one tick's trips.
  if (holds_count)
    thread.bank->counters[site.block] = register_in(context, count) + site.uncounted_trips;
  if (!site.is_paced) on_unpaced_tick(thread);
  if (thread.pacing.unpaced_ticks > 1 && is_behind_schedule(thread)) thread.summoned = true;
  recover_registers(thread, place, context);
  // A count in a register retires with its neighbours, so a tick after it tells nothing.
  send_tick(thread, context, place.follows_hook, place.follows_counting && count == no_register);
  if (holds_count || count == no_register) end_window_if_due(thread);
}

}  // namespace

void sample_time(Thread& thread, const mcontext_t& interrupted) {
  errands::hear_host();
  if (errands::wanted != 0) thread.summoned = true;
  if (regions::holding(program_counter(interrupted)) != nullptr)
    return sample_translated_code(thread, interrupted);
  const std::uint64_t address = thread.working_for;
  send_tick(thread, context_of(thread, address),
            address == 0 || thread.simulating || thread.is_translating, false);
}

void sample_work(Thread& thread, std::uint64_t translated, std::uint64_t work) {
  mcontext_t context = context_of(thread, translated);
  {
    const RuntimeLock lock;
    const code_cache::Place place = code_cache::place_of(translated);
    if (place.trace == nullptr) return;
    recover_registers(thread, place, context);
    code_map::describe_to_host();
  }
  if (wire::Slot* slot = arena::sender().begin_sample(MessageKind::work_sample, context)) {
    slot->header.work = work;
    send(thread, *slot);
  }
}

}  // namespace rafter::runtime
