// What the runtime does each time that translated code comes to it.
#include <algorithm>

#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/cache/code_map.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/kernel/call.h"
#include "runtime/translator/markers/markers.h"
#include "runtime/translator/objects/allocations.h"
#include "runtime/translator/signals/sampling.h"
#include "runtime/translator/signals/windows.h"

namespace rafter::runtime {
namespace {

constexpr std::uint64_t system_call_length = 2;

// Holds the lock, and keeps the time meanwhile out of the program's.
class Translating {
 public:
  explicit Translating(Thread& thread) : thread_(thread) {}
  Translating(const Translating&) = delete;
  ~Translating() { thread_.overhead_ns += now() - start_; }

 private:
  static std::uint64_t now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1'000'000'000UL + time.tv_nsec;
  }

  Thread& thread_;
  RuntimeLock lock_;
  std::uint64_t start_ = now();
};

bool tells_time(long number) {
  constexpr std::array calls{SYS_clock_gettime, SYS_gettimeofday,    SYS_time,
                             SYS_times,         SYS_getrusage,       SYS_alarm,
                             SYS_setitimer,     SYS_timer_settime,   SYS_nanosleep,
                             SYS_select,        SYS_clock_nanosleep, SYS_timerfd_settime};
  return std::ranges::find(calls, number) != calls.end();
}

std::uint64_t after_system_call(Thread& thread, const Exit& exit) {
  auto& registers = thread.registers;
  Call call{thread,
            static_cast<int>(registers[rax]),
            {registers[rdi], registers[rsi], registers[rdx], registers[r10], registers[r8],
             registers[r9]},
            exit.target};
  if (tells_time(call.number) && !arena::head().reads_clock) arena::head().reads_clock = true;
  // Another thread may be about to use the small blocks that this one's buffer tells of.
  if (arena::settings().objects &&
      (call.number == SYS_futex || call.number == SYS_clone || call.number == SYS_clone3)) {
    drain(thread);
  }
  thread.working_for = exit.target - system_call_length;
  Result result;
  for (const auto family : {memory_call, signal_call, process_call, exec_call, self_call}) {
    if (!result) result = family(call);
  }
  if (!result) result = call.make();
  end_window_if_due(thread);
  thread.working_for = 0;
  if (*result == SYSTEM_CALL_NOT_MADE) {
    const Translating translating(thread);
    return code_cache::trace_at(exit.target - system_call_length).entry;
  }
  registers[rax] = *result;
  registers[rcx] = exit.target;
  registers[r11] = thread.flags;
  return exit.code;
}

std::uint64_t after_miss(Thread& thread, Lookup table) {
  const std::uint64_t target = std::exchange(thread.registers[r11], thread.slot(GS_R11));
  thread.registers[rcx] = thread.slot(GS_RCX);
  const Translating translating(thread);
  return (arena::settings().no_linking ? code_cache::trace_at(target)
                                       : code_cache::look_up(target, table))
      .entry;
}

std::uint64_t after_full_buffer(Thread& thread, const Exit& exit) {
  thread.working_for = exit.target;
  thread.simulating = true;
  drain(thread);
  if (const std::uint64_t work = thread.simulator.work_due())
    sample_work(thread, exit.target, work);
  thread.simulating = false;
  thread.working_for = 0;
  return exit.code;
}

std::uint64_t after_exit(Thread& thread, std::uint32_t number) {
  const Exit& exit = exits[number];
  if (exit.kind == Exit::Kind::buffer_full) return after_full_buffer(thread, exit);
  if (exit.kind == Exit::Kind::system_call) return after_system_call(thread, exit);
  if (exit.kind == Exit::Kind::miss)
    return after_miss(thread, number == EXIT_CALL_MISS ? Lookup::call : Lookup::jump);
  if (exit.kind == Exit::Kind::hook) {
    (is_about_objects(exit.hook) ? on_allocation_hook : on_hook)(thread, exit.hook, exit.target);
    return exit.code;
  }
  const Translating translating(thread);
  if (exit.kind == Exit::Kind::refusal) {
    const auto code = code_map::code_at(exit.target);
    arena::refuse(exit.refusal, code_map::path_of(code ? code->module : 0));
  }
  if (exit.kind == Exit::Kind::changed_code) code_cache::drop(exit.target, exit.target + 1);
  const std::uint64_t entry = code_cache::trace_at(exit.target).entry;
  if (exit.kind == Exit::Kind::branch) code_cache::link(number);
  return entry;
}

}  // namespace

std::uint64_t rafter_dispatch(Thread* thread) {
  thread->flags &= ~std::uint64_t{TRAP_FLAG};
  const auto number = static_cast<std::uint32_t>(thread->slot(GS_EXIT));
  const std::uint64_t next = after_exit(*thread, number);
  // A full buffer can be met halfway through a block, whose counts must all go to one bank.
  const Exit::Kind kind = exits[number].kind;
  if (kind != Exit::Kind::buffer_full && kind != Exit::Kind::hook) follow_creator(*thread);
  return next;
}

}  // namespace rafter::runtime
