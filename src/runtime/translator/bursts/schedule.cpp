#include "runtime/translator/bursts/schedule.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/dice.h"

namespace rafter::runtime::schedule {
namespace {

using wire::Schedule;

// Up to this work of a thread, a few milliseconds' worth, gaps are as long as bursts.
constexpr double ramp = 10e6;
constexpr std::uint64_t first_burst = 4'000'000;
constexpr double shortest_in_longest = 1.0 / 32;
// Enough to stream through a large L3, a word at a time.
constexpr double least_patience = 40e6;
// Costs are in traced instructions. Simulating a line takes about as long as so many, and so does
// translating an instruction again, with the host's work on it.
constexpr std::uint64_t work_per_line = 50;
constexpr std::uint64_t work_per_translation = 1500;
// What all bursts may cost before code that asks for one must wait: a fixed part, and a multiple of
// the longest burst. Those that come unasked cost twice that in all.
constexpr double allowance = 100e6;
constexpr double allowed_bursts = 4;
// A program is starting up while its backlog is over this, which small ones never reach.
constexpr std::uint64_t backlog_of_start = 30'000'000;
constexpr std::uint64_t longest_wait_in_bursts = 16;
// A quarter of the cost goes to brief bursts.
constexpr double gaps_after_full = 4.0 / 3;
constexpr double gaps_after_brief = 4;
constexpr std::uint64_t short_stretch = 20'000;

Schedule& shared() { return arena::head().schedule; }
bool is_stressed() { return arena::settings().short_bursts; }
// That run at once.
double threads() { return std::clamp(shared().threads, 1U, arena::settings().cpus); }

double ramps() {
  const std::uint64_t origin = shared().origin;
  return std::max(1.0, std::sqrt(static_cast<double>(shared().work - origin) / threads() / ramp));
}

std::uint64_t shortest_burst() {
  if (is_stressed()) return short_stretch;
  return static_cast<std::uint64_t>(shortest_in_longest * threads() * ramp * ramps());
}

std::uint64_t brief_burst() { return shortest_burst() / 16; }

std::uint64_t longest_burst() {
  if (is_stressed()) return 3 * short_stretch;
  return static_cast<std::uint64_t>(std::max(least_patience, threads() * ramp * ramps()));
}

std::uint64_t around(std::uint64_t mean) {
  Dice dice{shared().random};
  const std::uint64_t varied = dice.around(mean);
  shared().random = dice.state;
  return varied;
}

// What was touched in two bursts is a small part of L3, so the gap between has hardly filled it.
bool all_fits() {
  const wire::CacheShape& last = arena::settings().caches.back();
  return 4 * (shared().past_l3_in_burst + shared().past_l3_in_last_burst) <
         std::uint64_t{last.sets} * last.ways;
}

// A burst would then translate all that new code a second time, for one use.
bool is_starting_up(std::uint64_t work) {
  Schedule& all = shared();
  const std::uint64_t owed = all.backlog + work_per_translation * all.new_code.exchange(0);
  const std::uint64_t paid = work - std::exchange(all.backlog_at, work);
  all.backlog = std::min(owed - std::min(owed, paid), 2 * backlog_of_start);
  return all.backlog > backlog_of_start && !is_stressed() &&
         work - all.began_at < longest_wait_in_bursts * longest_burst();
}

// Lines count for less, and waiting for nothing, or a burst could not fill L3.
bool is_spent(std::uint64_t work) {
  const Schedule& all = shared();
  return work - all.began_at + work_per_translation * all.translated +
             work_per_line / 4 * all.simulated >=
         longest_burst() + all.waited;
}

// Each returns the length of the stretch that it begins.
std::uint64_t begin_burst(wire::Stage& stage, std::uint64_t work) {
  Schedule& all = shared();
  if (is_starting_up(work) && !all.is_urgent) return shortest_burst();
  all.is_urgent = false;
  all.began_at = work;
  all.joined = 0;
  all.waited = 0;
  stage = {.burst = stage.burst + 1, .is_brief = work < all.full_burst_at};
  if (stage.is_brief) return brief_burst();
  all.past_l3_in_last_burst = std::exchange(all.past_l3_in_burst, 0);
  return shortest_burst() / 4;
}

std::uint64_t end_burst(wire::Stage& stage, std::uint64_t work) {
  Schedule& all = shared();
  const std::uint64_t length = work - std::exchange(all.began_at, work);
  // The first burst simulates every set, which says nothing of what later ones will cost.
  const std::uint64_t extra =
      work_per_line * all.simulated.exchange(0) + work_per_translation * all.translated.exchange(0);
  const std::uint64_t cost = length + (stage.burst == 0 || is_stressed() ? 0 : extra);
  const auto gap_after = [](std::uint64_t spent, double gaps) {
    return around(static_cast<std::uint64_t>(static_cast<double>(spent) * gaps * gap_per_burst()));
  };
  stage.is_over = true;
  if (!stage.is_brief) {
    all.cost += cost;
    all.threads = all.joined;
    all.full_burst_at = work + gap_after(cost, is_stressed() ? 1 : gaps_after_full);
  }
  const std::uint64_t until_full = std::max<std::uint64_t>(all.full_burst_at, work + 1) - work;
  return std::min(until_full, gap_after(stage.is_brief ? cost : brief_burst(), gaps_after_brief));
}

std::uint64_t end_round(wire::Stage& stage, std::uint64_t work) {
  Schedule& all = shared();
  const std::uint64_t past_l1 = all.past_l1.exchange(0);
  const std::uint64_t past_l3 = all.past_l3.exchange(0);
  const bool is_settled = trust_in(all.guesses.exchange(0), past_l3, past_l1) >= 0.5;
  const bool is_wanted = all.met_untraced_code.exchange(false);
  if (stage.is_brief) return end_burst(stage, work);
  all.past_l3_in_burst += past_l3;
  const std::uint64_t length = work - all.began_at;
  const std::uint64_t first = is_stressed() ? short_stretch : first_burst;
  if (stage.burst == 0) return length < first ? first - length : end_burst(stage, work);
  if (stage.round != 0 && ((is_settled && !is_wanted) || is_spent(work)))
    return end_burst(stage, work);
  ++stage.round;
  return stage.round == 1 ? around(shortest_burst()) : length / 2;
}

}  // namespace

double gap_per_burst() { return is_stressed() ? 1 : ramps(); }

std::uint64_t longest_grant() {
  constexpr double grants_per_burst = 16;
  if (is_stressed()) return short_stretch / 8;
  return static_cast<std::uint64_t>(
      std::min(1e6, shortest_in_longest * ramp * ramps() / grants_per_burst));
}

void add_work(std::uint64_t work, std::uint64_t waiting) {
  Schedule& all = shared();
  if (waiting != 0) all.waited += waiting;
  const std::uint64_t total = all.work += work + waiting;
  std::uint64_t due = all.review_at;
  // A round that meets much new code is cut short.
  const bool is_due = total >= due || (due != Schedule::in_review && all.stage.load().round > 1 &&
                                       work_per_translation * all.translated >= longest_burst());
  if (!is_due || arena::settings().tracing != wire::Tracing::in_bursts ||
      !all.review_at.compare_exchange_strong(due, Schedule::in_review))
    return;
  wire::Stage stage = all.stage;
  const std::uint64_t now = all.work;
  const std::uint64_t length = stage.is_over ? begin_burst(stage, now) : end_round(stage, now);
  stage.all_fits = all_fits();
  all.stage = stage;
  all.review_at = now + length;
}

void add_lines(const Lines& lines) {
  shared().simulated += lines.simulated;
  shared().past_l1 += lines.past[0];
  shared().past_l3 += lines.past[2];
  shared().guesses += lines.guessed[2];
}

void ask_for_burst(bool is_urgent) {
  Schedule& all = shared();
  const double budget =
      (allowance + allowed_bursts * threads() * ramp * ramps()) * (is_urgent ? 3 : 1);
  std::uint64_t due = all.review_at;
  if (due == Schedule::in_review || !all.stage.load().is_over ||
      static_cast<double>(all.cost) > budget)
    return;
  if (is_urgent) all.is_urgent = true;
  all.full_burst_at = 0;
  all.review_at.compare_exchange_strong(due, 0);
}

void ask_for_round() { shared().met_untraced_code = true; }

}  // namespace rafter::runtime::schedule
