#include "runtime/translator/meeting/meeting.h"

#include <linux/futex.h>

#include <algorithm>
#include <climits>

#include "runtime/translator/bursts/stages.h"
#include "runtime/translator/core/errands.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/meeting/renewal.h"
#include "runtime/translator/native/departure.h"
#include "runtime/translator/signals/signals.h"

namespace rafter::runtime::meeting {
namespace {

// A thread may be waiting for a page that another one serves, or a child may have been killed.
constexpr std::uint64_t patience_ns = 2'000'000'000;

std::atomic<std::uint32_t> errands_run;
std::atomic<bool> is_native;
bool is_chaired;  // it needs the lock

bool take_chair(const Thread& thread, bool is_late) {
  const RuntimeLock lock;
  if (is_chaired || errands::wanted == 0 || is_native) return false;
  const bool leaves = errands::is_wanted(errands::go_native);
  if (leaves && thread.borrows_process) return false;
  is_chaired = std::ranges::all_of(all_threads(), [&](const Thread* other) {
    return !other->in_use || other->is_still || (leaves && is_late && other->borrows_process);
  });
  if (is_chaired || !is_late) return is_chaired;
  errands::wanted &= ~errands::renew;
  if (arena::is_behind_host()) errands::give_up(wire::Refusal::thread_is_stuck);
  return false;
}

void run_errand(Thread& thread) {
  for (Thread* each : all_threads()) {
    if (each->in_use && each->bank != nullptr) settle(*each);
  }
  const RuntimeLock lock;
  if (!errands::is_wanted(errands::go_native)) renew_translations();
  if (errands::is_wanted(errands::go_native) && !thread.borrows_process) {
    prepare_departure(thread);
    is_native = true;
  }
  is_chaired = false;
  ++errands_run;
  errands::wanted &= ~errands::renew;
  system_call(SYS_futex, &errands_run, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void wait_for_errands(Thread& thread) {
  const std::uint64_t start = clock_ns(CLOCK_MONOTONIC);
  do {
    thread.is_still = true;
    const std::uint32_t seen = errands_run;
    if (has_left(thread)) return;
    if (take_chair(thread, clock_ns(CLOCK_MONOTONIC) - start > patience_ns)) {
      run_errand(thread);
    } else if (errands::wanted != 0) {
      // Others become still without telling: when they wait in the kernel, or end.
      const timespec pause{.tv_nsec = 1'000'000};
      system_call(SYS_futex, &errands_run, FUTEX_WAIT_PRIVATE, seen, &pause);
    }
    if (errands::wanted == 0) thread.is_still = false;
  } while (errands::wanted != 0 || thread.is_still);
}

}  // namespace

void attend(Thread& thread, std::uint64_t address) {
  thread.is_still = false;
  errands::hear_host();
  if (errands::wanted == 0) return;
  thread.stands_at = address;
  // The program may get its handlers back meanwhile, and none of them is to run on this stack.
  const SignalSet mask = set_mask(all_signals);
  wait_for_errands(thread);
  if (has_left(thread)) {
    thread.signals.parting_mask = mask;
  } else {
    set_mask(mask);
  }
}

// The parent of a `vfork` child cannot come to a meeting before that child has gone.
bool has_left(const Thread& thread) {
  return is_native || (thread.borrows_process && errands::is_wanted(errands::go_native));
}

std::uint32_t generation() { return errands_run; }

}  // namespace rafter::runtime::meeting
