#include "runtime/translator/bursts/following.h"
#include "runtime/translator/bursts/stages.h"
#include "runtime/translator/cache/recovery.h"
#include "runtime/translator/clock/sampling.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/core/program_memory.h"
#include "runtime/translator/meeting/meeting.h"
#include "runtime/translator/native/departure.h"
#include "runtime/translator/python/tracking.h"
#include "runtime/translator/signals/frame.h"
#include "runtime/translator/thread/translating.h"
#include "runtime/translator/x86/flags.h"
#include "runtime/translator/x86/regions.h"

namespace rafter::runtime {
namespace {

// The kernel ends a process that causes one of these while it is blocked.
constexpr SignalSet faults =
    only(SIGSEGV) | only(SIGBUS) | only(SIGFPE) | only(SIGILL) | only(SIGTRAP);

bool lies_in(std::uint64_t address, void (*begin)(), void (*end)()) {
  return address >= address_of(begin) && address < address_of(end);
}

// What a fault says must not show that it happened in translated code.
void describe_fault(const code_cache::Place& place, siginfo_t& info, mcontext_t& context) {
  const std::uint64_t address = program_counter(context);
  if (info.si_signo == SIGILL || info.si_signo == SIGFPE) info.si_addr = pointer_to<void>(address);
  if (place.site->kind != Site::Kind::unfetchable) return;
  const std::uint64_t missing = code_map::code_at(address) ? page_ceiling(address + 1) : address;
  unsigned char resident = 0;
  const bool is_mapped = system_call(SYS_mincore, page_floor(missing), 1, &resident) == 0;
  info.si_code = is_mapped ? SEGV_ACCERR : SEGV_MAPERR;
  info.si_addr = pointer_to<void>(missing);
  describe_failed_fetch(context, missing, is_mapped);
}

// At a site: does all that the thread was to stop for, and makes it go on in a new trace.
void stop_at(Thread& thread, const code_cache::Place& place, bool is_fault, ucontext_t& context) {
  SignalState& signals = thread.signals;
  mcontext_t& machine = context.uc_mcontext;
  set_stepping(machine, false);
  {
    const RuntimeLock lock;
    abandon_block(thread, place, machine);
    recover_registers(thread, place, machine);
    if (is_fault) describe_fault(place, signals.info, machine);
  }
  thread.summoned = false;
  following::stop_clock(thread);
  follow_schedule(thread);
  if (thread.deferred.exchange(false)) {
    const Translating translating(thread);
    mask_of(context) = signals.interrupted_mask;
    enter_handler(thread, signals.info, signals.base_mask, context);
  }
  meeting::attend(thread, program_counter(machine));
  if (meeting::has_left(thread)) depart_from_handler(thread, context);
  python::catch_up(thread);
  const Translating translating(thread);
  program_counter(machine) = code_cache::entry_for(thread, program_counter(machine));
}

code_cache::Place find_place(std::uint64_t translated) {
  const RuntimeLock lock;
  return code_cache::place_of(translated);
}

void defer(Thread& thread, const siginfo_t& info, ucontext_t& context) {
  SignalState& signals = thread.signals;
  const bool ends_wait =
      program_counter(context.uc_mcontext) == address_of(rafter_system_call_made) &&
      system_call_result(context.uc_mcontext) == -EINTR;
  signals.info = info;
  signals.interrupted_mask = mask_of(context);
  signals.base_mask =
      ends_wait ? signals.waiting_mask.value_or(mask_of(context)) : mask_of(context);
  mask_of(context) |= ~faults;
  thread.deferred = true;
}

// Stops the thread if it is at a site, and otherwise brings it nearer to one.
void advance(Thread& thread, ucontext_t& context) {
  mcontext_t& machine = context.uc_mcontext;
  const std::uint64_t address = program_counter(machine);
  set_stepping(machine, false);
  if (regions::holding(address) != nullptr) {
    const code_cache::Place place = find_place(address);
    if (place.exact && place.site->kind != Site::Kind::faults_only)
      return stop_at(thread, place, false, context);
    set_stepping(machine, true);
  } else if (lies_in(address, rafter_resume_tail, rafter_resume_end)) {
    set_stepping(machine, true);
  } else if (thread.deferred &&
             lies_in(address, rafter_system_call_check, rafter_system_call_made)) {
    program_counter(machine) = address_of(rafter_system_call_skipped);
  }
}

void on_fault(Thread& thread, const siginfo_t& info, ucontext_t& context) {
  const int signal = info.si_signo;
  const std::uint64_t address = program_counter(context.uc_mcontext);
  if (regions::holding(address) == nullptr || (*thread.signals.actions)[signal].handler <= 1 ||
      (signal == SIGTRAP && thread.signals.trap_blocked)) {
    die_of(signal);
  }
  const code_cache::Place place = find_place(address);
  if (!place.exact) die_of(signal);
  // A signal that was already waiting goes first. The instruction will fault again after it.
  const bool is_first = !thread.deferred;
  if (is_first) defer(thread, info, context);
  stop_at(thread, place, is_first, context);
}

void on_sent_signal(Thread& thread, const siginfo_t& info, ucontext_t& context) {
  const int signal = info.si_signo;
  const std::uint64_t handler = (*thread.signals.actions)[signal].handler;
  if (signal == SIGTRAP) {
    if (handler == 1) return;
    if (thread.signals.trap_blocked || thread.deferred) {
      thread.signals.held_trap = info;
      return;
    }
    if (handler == 0) die_of(signal);
  }
  if (!thread.deferred) return defer(thread, info, context);
  mask_of(context) |= only(signal);
  send_again(info);
}

}  // namespace

void on_signal(int signal, siginfo_t* info, void* context) {
  // The kernel leaves alignment checks on for a handler.
  clear_flags();
  Thread& thread = this_thread();
  ucontext_t& interrupted = *static_cast<ucontext_t*>(context);
  const bool is_step = signal == SIGTRAP && info->si_code == TRAP_TRACE;
  if (signal == SIGTRAP && info->si_code == SI_TIMER &&
      info->si_value.sival_ptr == &arena::sender()) {
    sample_time(thread, interrupted.uc_mcontext);
  } else if (is_step) {
    set_stepping(interrupted.uc_mcontext, false);
  } else if ((only(signal) & faults) != 0 && info->si_code > 0) {
    return on_fault(thread, *info, interrupted);
  } else {
    on_sent_signal(thread, *info, interrupted);
  }
  if (thread.deferred || thread.summoned) advance(thread, interrupted);
}

}  // namespace rafter::runtime
