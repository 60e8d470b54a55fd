// How work and time are spread over the ranks of a job.
#pragma once

#include <optional>
#include <vector>

#include "analysis/findings.h"
#include "model/grid.h"

namespace rafter::analysis {

struct Spread {
  double least = 0;
  double mean = 0;
  double most = 0;
  int rank = 0;  // that has the most

  // The part of the longest that an even division would save.
  double imbalance() const { return most > mean ? 1 - mean / most : 0; }
};

// Over all the recorded ranks, with zero for one that did none of it.
struct RankShares {
  std::map<int, RankWork> by_rank;
  std::optional<Spread> seconds;
  std::optional<Spread> flops;

  // Of the seconds, or if those are unknown of the FLOPs.
  std::optional<double> imbalance() const;
  std::optional<double> seconds_of(int rank) const;
  std::optional<double> flops_of(int rank) const;
};

// The lists are in the order of those of Findings. They are empty for a profile with no ranks.
struct RankFindings {
  RankShares total;  // on the host
  std::optional<Spread> mpi_seconds;
  std::vector<RankShares> kernels;
  std::vector<RankShares> rows;
};

RankFindings examine_ranks(const Profile& profile, const Findings& findings);

// A line for each rank, and a line for each kernel with its spread.
std::pair<Grid, Grid> rank_grids(const Profile& profile, const Findings& findings);

}  // namespace rafter::analysis
