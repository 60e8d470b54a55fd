#include <fmt/format.h>

#include <algorithm>

#include "analysis/rates.h"
#include "base/units.h"
#include "report/chart/charts.h"
#include "report/names.h"
#include "report/operator_comparison.h"
#include "report/table.h"

namespace rafter::report {
namespace {

constexpr std::size_t most_moves = 8;

bool has_flop_rate(const std::optional<analysis::Side>& side) {
  return side && side->judged.flop_rate() > 0 && does_arithmetic(side->judged.work);
}

// Those of the profile's longest kernel.
void add_own_roofs(const Compared& compared, std::size_t side, Level level, Chart& chart) {
  const Colour colour = colour_of_series(side);
  chart.legend.push_back({fitted(compared.names[side], 28), colour});
  for (const analysis::Match& match : compared.comparison.kernels) {
    if (!has_flop_rate(match.sides[side]) || match.sides[side]->device == nullptr) continue;
    const Work& work = match.sides[side]->judged.work;
    const Roofs roofs(*match.sides[side]->device);
    const double threads = std::round(analysis::concurrency(work));
    const auto peak = roofs.peak(*analysis::main_precision(work), threads);
    const auto bandwidth = roofs.bandwidth(level, threads);
    if (!peak || !bandwidth) continue;
    for (const double part : {0.5, 2.0}) chart.x.include(part * peak->value / bandwidth->value);
    chart.y.include(peak->value);
    chart.roofs.push_back({"", peak->value, bandwidth->value, colour, side % 2 == 1});
    chart.legend.push_back({fmt::format(
        "roofs {} GB/s, {} GFLOP/s", rounded(bandwidth->value / 1e9), rounded(peak->value / 1e9))});
    return;
  }
}

}  // namespace

std::optional<Series> moves_of(const Compared& compared, std::size_t match, Level level) {
  const auto& [name, sides, is_of_windows] = compared.comparison.kernels[match];
  Series series{fitted(name, 32), Link::arrows, {}, static_cast<int>(match) + 1};
  for (std::size_t side = 0; side < sides.size(); ++side) {
    if (!has_flop_rate(sides[side])) continue;
    const double rate = *sides[side]->judged.flop_rate();
    if (const auto intensity = analysis::intensity(sides[side]->judged.work, level))
      series.spots.push_back({.at = {*intensity, rate},
                              .colour = colour_of_series(side),
                              .radius = 4.5,
                              .detail = fmt::format("{} GFLOP/s in {}", rounded(rate / 1e9),
                                                    fitted(compared.names[side], 80))});
  }
  return series.spots.empty() ? std::nullopt : std::optional(series);
}

Level telling_level(const Compared& compared) {
  for (std::size_t seen = 0; const analysis::Match& match : compared.comparison.kernels) {
    if (std::ranges::none_of(match.sides, has_flop_rate) || seen++ >= most_moves) continue;
    for (const auto& side : match.sides) {
      if (side && side->judged.work.bytes.contains(Level::l1) &&
          analysis::intensity(side->judged.work, Level::dram).value_or(INFINITY) >
              highest_intensity)
        return Level::l1;
    }
  }
  return Level::dram;
}

Chart comparison_chart(const Compared& compared, Level level) {
  Chart chart{"From one profile to the next, each with its own roofs",
              {fmt::format("FLOP/byte at {}", name_of(level))},
              rate_axis()};
  chart.x.include(0.5);
  chart.y.include(2e9);
  const std::size_t matches = compared.comparison.kernels.size();
  for (std::size_t match = 0; match < matches && chart.series.size() < most_moves; ++match) {
    if (auto series = moves_of(compared, match, level))
      chart.add(std::move(*series), is_of_operator(compared.comparison.kernels[match])
                                        ? highest_operator_intensity
                                        : highest_intensity);
  }
  for (std::size_t side = 0; side < compared.names.size(); ++side)
    add_own_roofs(compared, side, level, chart);
  if (const std::size_t left = matches - chart.series.size(); left > 0)
    chart.legend.push_back({fmt::format("{} of {} kernels left out", left, matches)});
  return chart;
}

}  // namespace rafter::report
