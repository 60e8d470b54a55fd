#include "analysis/advice/conclusions.h"

#include <set>

#include "analysis/advice/advice.h"
#include "analysis/ranks.h"
#include "analysis/rates.h"
#include "analysis/timeline.h"
#include "model/names.h"

namespace rafter::analysis {
namespace {

void add_sum(Grid& sums, Grid& shares, const char* scope, std::optional<int> id,
             const Judged& judged) {
  const Work& work = judged.work;
  const auto bytes = [&](Level level) {
    return work.bytes.contains(level) && !work.only_rates ? Datum(work.bytes.at(level)) : Datum();
  };
  const std::optional<Account>& account = judged.account;
  const auto precision = main_precision(work);
  sums.rows.push_back({scope,
                       datum(id),
                       datum(work.seconds),
                       datum(work.thread_seconds),
                       datum(work.system_seconds),
                       datum(work.waiting_seconds),
                       datum(work.page_faults),
                       datum(work.instructions),
                       datum(work.cycles),
                       datum(work.joules),
                       work.only_rates ? Datum() : datum(total_flops(work)),
                       precision ? Datum(name_of(*precision)) : Datum(),
                       datum(judged.flop_rate()),
                       datum(judged.rate(work.instructions)),
                       datum(vectorised_share(work)),
                       bytes(Level::l1),
                       bytes(Level::l2),
                       bytes(Level::l3),
                       bytes(Level::hbm),
                       bytes(Level::dram),
                       datum(judged.latency_seconds),
                       datum(judged.verdict.bound_name()),
                       datum(judged.verdict.headroom),
                       datum(judged.verdict.mix_headroom),
                       account ? Datum(account->modelled_seconds()) : Datum(),
                       account ? Datum(name_of(account->cause())) : Datum(),
                       datum(work.branches),
                       account ? datum(account->mispredictions) : Datum(),
                       account ? datum(account->tlb_misses) : Datum(),
                       datum(work.integer_operations)});
  if (!account) return;
  for (const auto& [cause, seconds] : account->parts)
    shares.rows.push_back({scope, datum(id), name_of(cause), seconds});
  if (account->unexplained)
    shares.rows.push_back({scope, datum(id), name_of(Cause::unexplained), *account->unexplained});
}

}  // namespace

std::vector<Grid> conclusions_of(const Profile& profile) {
  const Findings findings = examine(profile);
  Grid sums{"sum"};
  Grid shares{"share"};
  add_sum(sums, shares, "total", {}, findings.total);
  for (const Judged& kernel : findings.kernels)
    add_sum(sums, shares, "kernel", kernel.kernel->id, kernel);
  for (const Judged& row : findings.rows) add_sum(sums, shares, "row", row.kernel->id, row);
  Grid moments{"moment"};
  for (int index = 0; const Moment& moment : timeline_of(profile, findings).moments) {
    add_sum(sums, shares, "window", index, moment.judged);
    moments.rows.push_back({1.0 * index++, 1.0 * moment.window->thread, moment.window->start,
                            moment.window->end, 1.0 * moment.phase});
  }
  Grid advice{"advice"};
  for (const Advice& each : advise(profile, findings)) {
    advice.rows.push_back({each.id, 1.0 * each.kernels.front()->id,
                           each.object ? Datum(profile.objects[*each.object].name) : Datum(),
                           datum(each.file), datum(each.line), each.saved_seconds,
                           each.evidence + " " + each.change});
  }
  const auto [ranks, spreads] = rank_grids(profile, findings);
  return {sums, shares, moments, advice, ranks, spreads};
}

}  // namespace rafter::analysis
