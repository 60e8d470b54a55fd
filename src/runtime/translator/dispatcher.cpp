#include "runtime/translator/dispatcher.h"

#include <algorithm>

#include "runtime/translator/bursts/following.h"
#include "runtime/translator/bursts/stages.h"
#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/cache/recovery.h"
#include "runtime/translator/calls/contexts.h"
#include "runtime/translator/clock/pace.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/kernel/families.h"
#include "runtime/translator/markers/jit_objects.h"
#include "runtime/translator/markers/markers.h"
#include "runtime/translator/meeting/meeting.h"
#include "runtime/translator/native/departure.h"
#include "runtime/translator/native/resumption.h"
#include "runtime/translator/objects/allocations.h"
#include "runtime/translator/python/tracking.h"
#include "runtime/translator/signals/signals.h"
#include "runtime/translator/thread/translating.h"
#include "runtime/translator/thread/windows.h"

namespace rafter::runtime {
namespace {

bool tells_time(long number) {
  constexpr std::array calls{SYS_clock_gettime, SYS_gettimeofday,    SYS_time,
                             SYS_times,         SYS_getrusage,       SYS_alarm,
                             SYS_setitimer,     SYS_timer_settime,   SYS_nanosleep,
                             SYS_select,        SYS_clock_nanosleep, SYS_timerfd_settime};
  return std::ranges::find(calls, number) != calls.end();
}

// Whether a call with a mask of its own was ended by a signal that the thread otherwise blocks.
bool is_ended_through_mask(const Thread& thread, long result) {
  return result == -EINTR && thread.deferred &&
         (thread.signals.interrupted_mask & only(thread.signals.info.si_signo)) != 0;
}

// The exit is a copy, because the code cache may be renewed while the thread waits.
std::uint64_t after_system_call(Thread& thread, Exit exit) {
  auto& registers = thread.registers;
  const std::uint32_t generation = meeting::generation();
  Call call{&thread, registers.system_call_number(), registers.system_call_arguments(),
            exit.target};
  if (tells_time(call.number) && !arena::head().reads_clock) arena::head().reads_clock = true;
  // Another thread may be about to use the small blocks that this one's buffer tells of.
  if (arena::settings().objects &&
      (call.number == SYS_futex || call.number == SYS_clone || call.number == SYS_clone3)) {
    drain(thread);
  }
  // The kernel's time is the program's, and a path's is not.
  following::abandon(thread);
  const python::SystemCall in_python(call);
  thread.working_for = exit.target - system_call_length;
  Result result;
  for (const auto family :
       {memory_call, signal_call, process_call, exec_call, self_call, processor_call}) {
    if (!result) result = family(call);
  }
  if (!result) result = call.wait();
  // Natively, only making that call again lets the signal through.
  const bool was_made = *result != SYSTEM_CALL_NOT_MADE &&
                        !(meeting::has_left(thread) && is_ended_through_mask(thread, *result));
  const std::uint64_t next = exit.target - (was_made ? 0 : system_call_length);
  if (was_made) registers.end_system_call(*result, exit.target);
  if (meeting::has_left(thread)) depart_from_system_call(thread, next);
  end_window_if_due(thread);
  thread.working_for = 0;
  follow_creator(thread);
  in_python.end(call);
  if (was_made && exit.code != 0 && meeting::generation() == generation &&
      exit.mode == thread.pacing.mode())
    return exit.code;
  const Translating translating(thread);
  return code_cache::entry_for(thread, next);
}

std::uint64_t after_miss(Thread& thread, Lookup table) {
  const std::uint64_t target = abandon_lookup(thread);
  python::on_lookup(thread, target, table);
  const Translating translating(thread);
  if (arena::settings().no_linking) return code_cache::entry_for(thread, target);
  return code_cache::look_up(target, thread.pacing.mode(), table).entry;
}

std::uint64_t after_full_buffer(Thread& thread, const Exit& exit) {
  thread.simulating = true;
  thread.working_for = exit.target;
  drain(thread);
  thread.working_for = 0;
  thread.simulating = false;
  return exit.code;
}

std::uint64_t after_trace(Thread& thread, std::uint32_t number) {
  const Exit& exit = exits[number];
  if (exit.kind == Exit::Kind::miss)
    return after_miss(thread, number == EXIT_CALL_MISS ? Lookup::call : Lookup::jump);
  const Translating translating(thread);
  if (exit.kind == Exit::Kind::refusal) {
    const auto code = code_map::code_at(exit.target);
    errands::give_up(exit.refusal, code_map::path_of(code ? code->module : 0));
  }
  if (exit.kind == Exit::Kind::changed_code) code_cache::drop(exit.target, exit.target + 1);
  const std::uint64_t entry = code_cache::entry_for(thread, exit.target);
  if (exit.kind == Exit::Kind::branch) code_cache::link(number);
  return entry;
}

// Only between traces can a thread follow its creator: all of a block's counts must go to one bank.
std::uint64_t after_exit(Thread& thread, std::uint32_t number) {
  const Exit& exit = exits[number];
  switch (exit.kind) {
    case Exit::Kind::hook:
      if (is_about_code(exit.hook)) {
        (exit.hook == Hook::long_call ? contexts::enter : log_jit_object)(thread, exit.target);
        return exit.code;
      }
      (is_about_objects(exit.hook) ? on_allocation_hook : on_hook)(thread, exit.hook, exit.target);
      return exit.code;
    case Exit::Kind::pace:
      on_pace(thread, exit);
      python::on_pace(thread, paces[exit.pace]);
      return exit.code;
    case Exit::Kind::buffer_full:
      return after_full_buffer(thread, exit);
    case Exit::Kind::path_full:
      following::finish(thread);
      return exit.code;
    case Exit::Kind::system_call:
      return after_system_call(thread, exit);
    default:
      follow_creator(thread);
      return after_trace(thread, number);
  }
}

template <class Serve>
std::uint64_t dispatch(Thread& thread, const Serve& serve) {
  thread.registers.stop_stepping();
  const std::uint64_t next = serve(thread, static_cast<std::uint32_t>(thread.slot(GS_EXIT)));
  errands::hear_host();
  if (errands::wanted != 0 || is_behind_schedule(thread)) thread.summoned = true;
  return next;
}

std::uint64_t after_marker(Thread& thread, std::uint32_t number) {
  const Exit& exit = exits[number];
  on_hook(thread, exit.hook, exit.target);
  return exit.code;
}

}  // namespace

std::uint64_t make_system_call(Thread& thread, std::uint64_t next) {
  Exit exit{};
  exit.target = next;
  return after_system_call(thread, exit);
}

long rafter_on_stopped_call(wire::Restart restart, std::uint64_t mask) {
  Thread& thread = this_thread();
  if (!thread.is_still) {
    set_mask(mask);
    return SYSTEM_CALL_NOT_MADE;
  }
  const std::uint64_t next = thread.working_for + system_call_length;
  meeting::attend(thread, next);
  thread.signals.parting_mask = mask;
  depart_from_system_call(thread, resume({restart, next, thread.waiting_since_ns, mask},
                                         thread.signals.actions, thread.registers));
}

std::uint64_t rafter_dispatch(Thread* thread) { return dispatch(*thread, after_exit); }
std::uint64_t rafter_dispatch_marker(Thread* thread) { return dispatch(*thread, after_marker); }

}  // namespace rafter::runtime
