#include "report/ranks.h"

#include <fmt/format.h>

#include "base/units.h"
#include "report/grid.h"
#include "report/names.h"

namespace rafter::report {
namespace {

using analysis::RankFindings;
using analysis::RankShares;
using analysis::Spread;

constexpr std::size_t rows_in_the_summary = 5;
constexpr std::size_t rows_with_every_rank = 40;

Datum shown_seconds(std::optional<double> seconds) {
  return seconds ? Datum(format_seconds(*seconds)) : Datum();
}

std::vector<Datum> spread_line(const std::string& name, const Spread& spread, bool of_seconds) {
  const auto shown = [&](double figure) {
    return of_seconds ? format_seconds(figure) : rounded(figure / 1e9) + " GFLOP";
  };
  return {name,
          shown(spread.least),
          shown(spread.mean),
          shown(spread.most),
          format_percent(spread.imbalance()),
          1.0 * spread.rank};
}

Json spread_object(const std::optional<Spread>& spread) {
  if (!spread) return {};
  return {{"min", value(spread->least)},
          {"mean", value(spread->mean)},
          {"max", value(spread->most)},
          {"max_rank", spread->rank}};
}

Json shares_object(const RankShares& shares) {
  return {{"seconds", spread_object(shares.seconds)},
          {"flops", spread_object(shares.flops)},
          {"imbalance", value(shares.imbalance())}};
}

}  // namespace

std::string ranks_section(const Profile& profile, const analysis::Findings& findings,
                          const TextOptions& options) {
  if (profile.job.ranks.size() < 2) return "";
  const RankFindings ranks = analysis::examine_ranks(profile, findings);
  Grid grid{"",
            {fmt::format("over {} ranks", profile.job.ranks.size()), "min", "mean", "max",
             "imbalance", "max in rank"}};
  for (std::size_t index = 0; index < ranks.rows.size(); ++index) {
    const RankShares& row = ranks.rows[index];
    const auto& spread = row.seconds ? row.seconds : row.flops;
    if (!spread || spread->most <= 0) continue;
    if (!options.all_rows && (grid.rows.size() == rows_in_the_summary ||
                              spread->most < 0.02 * findings.whole.seconds.value_or(0)))
      continue;
    grid.rows.push_back(
        spread_line(label(*findings.rows[index].kernel, 32), *spread, row.seconds.has_value()));
  }
  if (ranks.mpi_seconds) {
    grid.rows.push_back(spread_line("waiting in MPI", *ranks.mpi_seconds, true));
    grid.rows.back()[4] = std::string();
  }
  return "\n" + grid_text(grid, options.colour);
}

std::string ranks_text(const Profile& profile, const TextOptions& options) {
  const analysis::Findings findings = analysis::examine(profile);
  const RankShares total = analysis::examine_ranks(profile, findings).total;
  Grid grid{"", {"rank", "host", "working", "waiting in MPI", "GFLOP"}};
  for (const Rank& rank : profile.job.ranks) {
    const auto flops = total.flops_of(rank.number);
    grid.rows.push_back({1.0 * rank.number, rank.host, shown_seconds(total.seconds_of(rank.number)),
                         shown_seconds(rank.mpi_seconds),
                         flops ? Datum(rounded(*flops / 1e9)) : Datum()});
  }
  return grid_text(grid, options.colour) + ranks_section(profile, findings, options);
}

void add_ranks(const Profile& profile, const analysis::Findings& findings, Json& root) {
  const RankFindings ranks = analysis::examine_ranks(profile, findings);
  root["run"]["ranks"] = value(profile.job.size);
  root["ranks"] = list(profile.job.ranks, [&](const Rank& rank) -> Json {
    return {{"rank", rank.number},
            {"host", rank.host},
            {"gpu", value(rank.gpu)},
            {"seconds", value(ranks.total.seconds_of(rank.number))},
            {"mpi_seconds", value(rank.mpi_seconds)},
            {"flops", value(ranks.total.flops_of(rank.number))}};
  });
  if (profile.job.ranks.empty()) return;
  (root["total"]["ranks"] = shares_object(ranks.total))["mpi_seconds"] =
      spread_object(ranks.mpi_seconds);
  for (std::size_t index = 0; index < ranks.kernels.size(); ++index)
    root["kernels"][index]["ranks"] = shares_object(ranks.kernels[index]);
  for (std::size_t index = 0; index < ranks.rows.size(); ++index) {
    const RankShares& row = ranks.rows[index];
    Json& object = root["table"][index]["ranks"] = shares_object(row);
    if (index >= rows_with_every_rank || !row.seconds) continue;
    object["each_seconds"] = list(
        profile.job.ranks, [&](const Rank& rank) { return value(row.seconds_of(rank.number)); });
  }
}

}  // namespace rafter::report
