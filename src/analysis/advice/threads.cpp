// Advice for threads that get in each other's way, wait, or read another node.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/compiler.h"
#include "analysis/advice/subject.h"
#include "analysis/latency.h"
#include "analysis/rates.h"
#include "base/units.h"

namespace rafter::analysis {
namespace {

void advise_on_sharing(const Subject& row, Found& found) {
  if (row.uses.empty() || concurrency(row.work) < 1.2) return;
  const ObjectUse use = std::ranges::max(row.uses, {}, &ObjectUse::contended_bytes);
  if (use.contended_bytes < 0.2 * use.stored_bytes ||
      use.contended_bytes < 0.02 * row.work.bytes.at(Level::l1) || use.contended_bytes == 0)
    return;
  // The model knows of no other thread.
  const auto model = whole_model(row.work);
  const double alone = model ? model->without(Lifted::nothing) / concurrency(row.work)
                             : std::max(3 * row.least.core(), row.seconds_to_move());
  found.push_back(row.advice(
      "false-sharing",
      fmt::format("Threads keep writing different parts of the same lines of {}.",
                  quoted(row.object(use))),
      fmt::format("Work on a local copy, or give each thread's part a line of its own with {}.",
                  Compiler(row.loop->code).is_rust() ? "#[repr(align(64))]" : "alignas(64)"),
      std::max(row.seconds - alone, 0.2 * row.seconds), row.user_of(use)));
  found.back().object = use.object;
}

// Counts alone mislead where threads run different code, and times alone on a busy machine.
void advise_on_balance(const Subject& row, Found& found) {
  const double team = row.judged.kernel->threads.value_or(1);
  const double at_once = std::min<double>(team, most_threads(row.setting.device));
  if (at_once < 2 || !row.work.busiest_instructions || !(row.work.instructions > 0)) return;
  const double busiest = *row.work.busiest_instructions / *row.work.instructions;
  const double by_counts = 1 - 1 / (busiest * at_once);
  const double by_times = 1 - concurrency(row.work) / at_once;
  if (by_counts < 0.15 || by_times < 0.08) return;
  const bool of_ranks = row.setting.profile.job.ranks.size() > 1 &&
                        team <= static_cast<double>(row.setting.profile.job.ranks.size());
  found.push_back(row.advice(
      "imbalance",
      fmt::format("One of {} {} does {} of the work, and {} work at once on average.", team,
                  of_ranks ? "ranks" : "threads", format_percent(busiest),
                  rounded(concurrency(row.work))),
      of_ranks ? "Give each rank as much work as the others."
      : Compiler(row.loop->code).is_rust()
          ? "Divide the work evenly, as with Rayon's with_max_len."
          : "Divide the work evenly, as with schedule(dynamic) or schedule(static, CHUNK).",
      row.seconds * std::min(by_counts, by_times), *row.judged.kernel));
}

void advise_on_placement(const Subject& row, Found& found) {
  constexpr RemotePenalty usual{1.5, 1.5};
  const double share = remote_share(row.uses).value_or(0);
  if (share < 0.25 || !row.work.bytes.contains(Level::dram)) return;
  const ObjectUse use = std::ranges::max(row.uses, {}, &ObjectUse::remote_bytes);
  const auto roof = row.setting.roofs.bandwidth(Level::dram, row.threads);
  const RemotePenalty penalty = remote_penalty(row.setting.device).value_or(usual);
  const bool waits = row.judged.verdict.bound == Bound::latency;
  const double slowdown = 1 + share * ((waits ? penalty.latency : penalty.transfer) - 1);
  const double in_memory =
      waits || !roof
          ? row.memory_seconds()
          : std::min(row.memory_seconds(), 4 * row.work.bytes.at(Level::dram) / roof->value);
  found.push_back(row.advice(
      "remote-memory",
      fmt::format("{} of its memory traffic goes to another NUMA node, most of it for {}.",
                  format_percent(share), quoted(row.object(use))),
      "Let the thread that uses each part write it first, and pin the threads "
      "(OMP_PROC_BIND=true).",
      in_memory * (1 - 1 / slowdown), row.user_of(use)));
  found.back().object = use.object;
}

}  // namespace

void advise_on_threads(const Subject& row, Found& found) {
  advise_on_sharing(row, found);
  advise_on_balance(row, found);
  advise_on_placement(row, found);
}

}  // namespace rafter::analysis
