#include "runtime/translator/clock/pace.h"

#include <algorithm>

#include "runtime/translator/bursts/evidence.h"
#include "runtime/translator/bursts/following.h"
#include "runtime/translator/bursts/schedule.h"
#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/calls/contexts.h"
#include "runtime/translator/clock/sampling.h"
#include "runtime/translator/objects/allocations.h"
#include "runtime/translator/python/tracking.h"
#include "runtime/translator/thread/translating.h"

namespace rafter::runtime {
namespace {

constexpr std::uint64_t shortest_grant = 2000;
constexpr std::uint64_t least_watched_work = 4000;
constexpr unsigned debt_bits = 14;
// Code is hot from this share of the work on.
constexpr std::uint64_t hot_divisor = 200;
constexpr std::uint64_t least_hot_work = 300'000;
constexpr std::int64_t urgency = 6;  // times as much, unseen, is worth more than the usual budget
// Tracing makes up for this many times the counting that it stands for in the schedule.
constexpr double repayment = 4;
// Code that waits for memory takes far more of the time than of the work, so the time that it takes
// beyond this counts as work. Faster code never lags by so much, and its schedule repeats.
constexpr std::int64_t slowest_ns_per_work = 4;
constexpr std::int64_t longest_tick_ns = 10'000'000;
constexpr std::int64_t allowed_lag_ns = 2 * longest_tick_ns;
constexpr std::uint64_t usual_work_per_ns = 2;
constexpr int most_unpaced_ticks = 8;
constexpr std::uint64_t work_per_tick = 10'000'000;

// Returns the work to book. That is never more than the code has done already, or else code that
// stops running would have been booked for much that it never did.
std::uint64_t grant(Thread& thread, const Pace& pace) {
  std::uint64_t& stored = thread.bank->counters[pace.counter];
  std::uint64_t& advance = thread.bank->advances[pace.counter];
  std::uint64_t& running = pace.held_in != no_register ? thread.registers[pace.held_in] : stored;
  const std::uint64_t overshoot = running;
  const std::uint64_t total = overshoot + advance;
  const std::uint64_t most = std::min(pace.work_of(total) / 2, python::longest_grant(thread, pace));
  const std::uint64_t wanted = std::min(std::max(most, shortest_grant), schedule::longest_grant());
  const std::uint64_t counts = thread.pacing.dice.around(pace.counts_for(wanted));
  advance = total + counts;
  stored = running = -counts;
  return pace.work_of(std::min(total, overshoot + counts));
}

std::uint64_t waiting_after(Pacing& pacing, std::uint64_t work) {
  const std::int64_t lag = pacing.lag_ns - slowest_ns_per_work * static_cast<std::int64_t>(work);
  pacing.lag_ns = std::clamp<std::int64_t>(lag, 0, allowed_lag_ns);
  return usual_work_per_ns * std::max<std::int64_t>(lag - allowed_lag_ns, 0);
}

void note_heat(Thread& thread, const Pace& pace, std::uint64_t work) {
  Pacing& pacing = thread.pacing;
  if (thread.slot(GS_SELECTED) == 0) return;
  pacing.selected_work += work;
  if (pacing.debts == nullptr)
    pacing.debts = static_cast<std::int64_t*>(pages::allocate(sizeof(std::int64_t) << debt_bits));
  const std::uint32_t where = thread.bank->region + 2 * wire::most_regions * thread.bank->place;
  std::int64_t& debt =
      pacing.debts[(pace.key + 0x51ed'270bU * where) * 0x9e37'79b1U >> (32 - debt_bits)];
  const auto hot =
      static_cast<std::int64_t>(std::max(least_hot_work, pacing.selected_work / hot_divisor));
  if (!pacing.is_tracing) {
    debt += static_cast<std::int64_t>(work);
    if (debt > hot) schedule::ask_for_burst(debt > urgency * hot);
  } else if (pacing.stage.burst != 0) {
    if (pacing.stage.round != 0)
      debt -= static_cast<std::int64_t>(repayment * schedule::gap_per_burst() *
                                        static_cast<double>(work));
    if (debt > hot / 4) schedule::ask_for_round();
  }
}

void tune_if_hot(Thread& thread, const Pace& pace) {
  const std::uint64_t least_work = arena::settings().short_bursts ? shortest_grant : least_hot_work;
  if (pace.trace->tunable_blocks == 0 ||
      pace.work_of(thread.bank->count(pace.counter)) < least_work)
    return;
  const Translating translating(thread);
  code_cache::tune(*pace.trace, *thread.bank);
}

void sample_work_if_due(Thread& thread, const Exit& exit) {
  constexpr std::uint64_t samples_per_doubling = 180;
  Pacing& pacing = thread.pacing;
  if (pacing.work < pacing.next_sample_at) return;
  sample_work(thread, exit.code, pacing.work - std::exchange(pacing.sampled_work, pacing.work));
  pacing.next_sample_at =
      pacing.work + pacing.dice.around(std::clamp<std::uint64_t>(pacing.work / samples_per_doubling,
                                                                 200'000, 20'000'000));
}

}  // namespace

void on_pace(Thread& thread, const Exit& exit) {
  const Pace& pace = paces[exit.pace];
  Pacing& pacing = thread.pacing;
  const std::uint64_t work = grant(thread, pace);
  pacing.work += work;
  pacing.unpaced_ticks = 0;
  if (work < shortest_grant / 4) return schedule::add_work(work);
  const std::uint64_t waiting = waiting_after(pacing, work);
  if (arena::settings().tracing == wire::Tracing::in_bursts) {
    note_heat(thread, pace, work + waiting);
    if (pacing.is_tracing) {
      if (pace.work_of(thread.bank->count(pace.counter)) >= least_watched_work)
        evidence::watch(*thread.bank, *pace.trace);
      schedule::add_lines(thread.simulator.take_new_lines());
    }
  }
  schedule::add_work(work, waiting);
  if (contexts::note_busy(thread, *pace.trace, pace.work_of(thread.bank->count(pace.counter))))
    sample_work(thread, exit.code, work);
  divide_blocks();
  sample_work_if_due(thread, exit);
  following::begin_if_due(thread, pace, pace.work_of(thread.bank->count(pace.counter)));
  tune_if_hot(thread, pace);
}

void on_tick(Thread& thread, std::uint64_t user_ns, bool is_programs) {
  Pacing& pacing = thread.pacing;
  const auto spent = static_cast<std::int64_t>(user_ns - std::exchange(pacing.user_ns, user_ns));
  if (is_programs) pacing.lag_ns += std::clamp<std::int64_t>(spent, 0, longest_tick_ns);
}

void on_unpaced_tick(Thread& thread) {
  if (++thread.pacing.unpaced_ticks < most_unpaced_ticks) return;
  thread.pacing.work += work_per_tick;
  schedule::add_work(work_per_tick);
}

}  // namespace rafter::runtime
