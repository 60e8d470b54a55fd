#include "runtime/translator/bursts/stages.h"

#include "runtime/translator/bursts/evidence.h"
#include "runtime/translator/bursts/following.h"
#include "runtime/translator/bursts/schedule.h"

namespace rafter::runtime {
namespace {

// The first round of a burst finds even L1 cold. It counts only where there is nothing else.
constexpr double least_trust = 1e-4;

void end_round(Thread& thread) {
  Pacing& pacing = thread.pacing;
  schedule::add_lines(thread.simulator.take_new_lines());
  const Lines& all = thread.simulator.lines();
  const Lines lines = all - std::exchange(pacing.lines_before_round, all);
  const auto work =
      static_cast<double>(pacing.work - std::exchange(pacing.round_began_at, pacing.work));
  evidence::Weights trust{};
  for (std::size_t level = 0; level < trust.size(); ++level) {
    const double earned = trust_in(lines.guessed[level], lines.past[level], lines.past[0]);
    trust[level] = std::max(least_trust, pacing.stage.round == 0 ? 0 : earned);
    pacing.trusted_work[level] += trust[level] * work;
  }
  for (wire::Bank* bank : thread.banks)
    pacing.stage.burst == 0 ? evidence::pass_over(*bank) : evidence::end_round(*bank, trust);
}

// A burst stands for itself and the gap before it, and for less if little of it could be trusted.
void end_burst(Thread& thread) {
  Pacing& pacing = thread.pacing;
  const auto since = [&](std::uint64_t earlier) {
    return static_cast<double>(pacing.work - earlier + 1);
  };
  const double length = since(pacing.burst_began_at);
  const double span = pacing.stage.is_brief ? length : since(pacing.last_full_burst_ended_at);
  evidence::Weights weights{};
  for (std::size_t level = 0; level < weights.size(); ++level)
    weights[level] = span / std::max(pacing.trusted_work[level], length / 4);
  const double stands_for = since(pacing.last_burst_ended_at) / length;
  for (wire::Bank* bank : thread.banks) {
    evidence::end_burst(*bank, weights);
    if (Reported& reported = thread.reported[bank->index]; reported.cells != nullptr)
      ObjectLedger::weigh_gains(bank->cells, reported.cells, stands_for);
  }
  if (!pacing.stage.is_brief) pacing.last_full_burst_ended_at = pacing.work;
  pacing.last_burst_ended_at = pacing.burst_began_at = pacing.work;
  pacing.trusted_work = {};
}

void enter(Thread& thread, wire::Stage stage) {
  Pacing& pacing = thread.pacing;
  const bool traces = !stage.is_over;
  if (traces) following::abandon(thread);
  if (traces && (!pacing.is_tracing || stage.burst != pacing.stage.burst)) {
    ++arena::head().schedule.joined;
    pacing.round_began_at = pacing.burst_began_at = pacing.work;
  }
  if (traces != pacing.is_tracing) {
    const std::uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    pacing.traced_ns = pacing.traced_ns_at(now);
    pacing.tracing_since_ns = traces ? now : 0;
  }
  pacing.stage = stage;
  pacing.is_tracing = traces;
  thread.simulator.enter(stage);
  prepare_return_pads(thread);
}

}  // namespace

void join_schedule(Thread& thread) {
  Pacing& pacing = thread.pacing;
  const wire::Tracing tracing = arena::settings().tracing;
  pacing.traced_ns = pacing.tracing_since_ns = 0;
  pacing.trusted_work = {};
  pacing.is_tracing = tracing == wire::Tracing::always;
  if (tracing == wire::Tracing::in_bursts) return enter(thread, arena::head().schedule.stage);
  prepare_return_pads(thread);
}

void follow_schedule(Thread& thread) {
  if (!is_behind_schedule(thread)) return;
  const wire::Stage stage = arena::head().schedule.stage;
  drain(thread);
  if (thread.pacing.is_tracing) {
    end_round(thread);
    if (stage.is_over || stage.burst != thread.pacing.stage.burst) end_burst(thread);
  }
  enter(thread, stage);
}

void settle(Thread& thread) {
  drain(thread);
  if (arena::settings().tracing != wire::Tracing::in_bursts || !thread.pacing.is_tracing) return;
  end_round(thread);
  end_burst(thread);
}

}  // namespace rafter::runtime
