#include "analysis/ranks.h"

#include <algorithm>

namespace rafter::analysis {
namespace {

void add(std::map<int, RankWork>& sum, const std::map<int, RankWork>& part) {
  for (const auto& [rank, work] : part) {
    RankWork& into = sum[rank];
    into.seconds += work.seconds;
    into.flops += work.flops;
  }
}

Spread spread_of(const std::map<int, RankWork>& by_rank, double RankWork::* figure,
                 const Job& job) {
  Spread spread{.least = by_rank.size() < job.ranks.size() ? 0 : by_rank.begin()->second.*figure,
                .rank = job.ranks.front().number};
  for (const auto& [rank, work] : by_rank) {
    spread.least = std::min(spread.least, work.*figure);
    spread.mean += work.*figure;
    if (work.*figure > spread.most)
      std::tie(spread.most, spread.rank) = std::pair(work.*figure, rank);
  }
  spread.mean /= static_cast<double>(job.ranks.size());
  return spread;
}

// A range of NVTX, and what counters saw, is not divided among ranks.
void finish(RankShares& shares, const Work& work, const Job& job) {
  const Spread seconds = spread_of(shares.by_rank, &RankWork::seconds, job);
  const Spread flops = spread_of(shares.by_rank, &RankWork::flops, job);
  if (work.seconds && (seconds.most > 0 || work.seconds == 0)) shares.seconds = seconds;
  if (work.flops && (flops.most > 0 || work.flops->empty())) shares.flops = flops;
}

}  // namespace

std::optional<double> RankShares::imbalance() const {
  if (!seconds && !flops) return std::nullopt;
  return (seconds ? seconds : flops)->imbalance();
}

std::optional<double> RankShares::seconds_of(int rank) const {
  if (!seconds) return std::nullopt;
  return by_rank.contains(rank) ? by_rank.at(rank).seconds : 0;
}

std::optional<double> RankShares::flops_of(int rank) const {
  if (!flops) return std::nullopt;
  return by_rank.contains(rank) ? by_rank.at(rank).flops : 0;
}

RankFindings examine_ranks(const Profile& profile, const Findings& findings) {
  const Job& job = profile.job;
  RankFindings result;
  if (job.ranks.empty()) return result;
  result.kernels.resize(profile.kernels.size());
  for (std::size_t index = profile.kernels.size(); index-- > 0;) {
    const Kernel& kernel = profile.kernels[index];
    RankShares& shares = result.kernels[index];
    add(shares.by_rank, kernel.ranks);
    finish(shares, findings.kernels[index].work, job);
    if (kernel.parent) {
      add(result.kernels[*kernel.parent - 1].by_rank, shares.by_rank);
    } else if (kernel.device == 0 && kernel.kind != KernelKind::region) {
      add(result.total.by_rank, shares.by_rank);
    }
  }
  finish(result.total, profile.total, job);
  for (const Row& row : findings.parts) {
    RankShares& shares = result.rows.emplace_back();
    for (const Kernel* member : row.members) add(shares.by_rank, member->ranks);
    finish(shares, row.work, job);
  }
  std::map<int, RankWork> waits;
  for (const Rank& rank : job.ranks) {
    if (rank.mpi_seconds) waits[rank.number].seconds = *rank.mpi_seconds;
  }
  if (!waits.empty()) result.mpi_seconds = spread_of(waits, &RankWork::seconds, job);
  return result;
}

std::pair<Grid, Grid> rank_grids(const Profile& profile, const Findings& findings) {
  const RankFindings found = examine_ranks(profile, findings);
  Grid ranks{"rank_sum", {"rank", "host", "gpu", "seconds", "mpi_seconds", "flops"}};
  for (const Rank& rank : profile.job.ranks) {
    ranks.rows.push_back({1.0 * rank.number, rank.host, datum(rank.gpu),
                          datum(found.total.seconds_of(rank.number)), datum(rank.mpi_seconds),
                          datum(found.total.flops_of(rank.number))});
  }
  Grid spreads{"rank_spread",
               {"kernel", "min_seconds", "mean_seconds", "max_seconds", "imbalance", "slowest_rank",
                "min_flops", "mean_flops", "max_flops"}};
  const auto part = [](const std::optional<Spread>& spread, auto member) {
    return spread ? Datum(static_cast<double>((*spread).*member)) : Datum();
  };
  for (double id = 0; const RankShares& shares : found.kernels) {
    spreads.rows.push_back({++id, part(shares.seconds, &Spread::least),
                            part(shares.seconds, &Spread::mean),
                            part(shares.seconds, &Spread::most), datum(shares.imbalance()),
                            part(shares.seconds, &Spread::rank), part(shares.flops, &Spread::least),
                            part(shares.flops, &Spread::mean), part(shares.flops, &Spread::most)});
  }
  return {ranks, spreads};
}

}  // namespace rafter::analysis
