#include <fmt/format.h>

#include "report/chart/charts.h"
#include "report/names.h"

namespace rafter::report {
namespace {

constexpr std::size_t most_points = 20'000;
constexpr std::size_t most_labels = 40;

std::optional<double> number_in(const Datum& cell) {
  const auto* figure = std::get_if<double>(&cell);
  return figure != nullptr && std::abs(*figure) < 1e18 ? std::optional(*figure) : std::nullopt;
}

std::string label_in(const Datum& cell) {
  return std::holds_alternative<std::string>(cell)
             ? fitted(Name(std::get<std::string>(cell)).short_form(), 32)
         : number_in(cell) ? fmt::format("{:g}", *number_in(cell))
                           : "";
}

std::size_t add_bars(const Plot& plot, Chart& chart) {
  chart.x = {fitted(plot.points.columns[2], 60), 1, plot.is_logarithmic};
  chart.y = {.is_logarithmic = false};
  for (const auto& row : plot.points.rows) {
    const auto value = number_in(row[2]);
    if (!value || chart.series.size() == most_labels || (plot.is_logarithmic && *value <= 0))
      continue;
    const Point end{*value, static_cast<double>(chart.series.size())};
    chart.add({.label = label_in(row[0]),
               .spots = {{end, colour_of_series(0), 0, {}, fmt::format("{:.4g}", *value)}}});
  }
  return chart.series.size();
}

std::size_t add_points(const Plot& plot, Chart& chart) {
  chart.x = {fitted(plot.points.columns[1], 60), 1, plot.is_logarithmic};
  chart.y = {fitted(plot.points.columns[2], 50), 1, plot.is_logarithmic};
  std::map<std::string, std::size_t> places;
  std::vector<Series> all;
  std::size_t drawn = 0;
  for (const auto& row : plot.points.rows) {
    const auto x = number_in(row[1]);
    const auto y = number_in(row[2]);
    if (!x || !y || drawn == most_points || (plot.is_logarithmic && std::min(*x, *y) <= 0))
      continue;
    const std::string name = label_in(row[0]);
    const std::size_t place = places.try_emplace(name, all.size()).first->second;
    if (place == all.size())
      all.push_back({place < most_labels ? name : "",
                     plot.kind == Plot::Kind::line ? Link::curve : Link::none});
    all[place].spots.push_back({{*x, *y},
                                colour_of_series(place),
                                3.5,
                                {},
                                fmt::format("{}: {:.4g}, {:.4g}", name, *x, *y)});
    ++drawn;
  }
  for (Series& series : all) chart.add(std::move(series));
  for (const auto& roof : plot.roofs.rows) {
    chart.roofs.push_back(
        {label_in(roof[0]), number_in(roof[1]).value_or(0), number_in(roof[2]).value_or(0)});
    if (chart.roofs.back().height > 0) chart.y.include(chart.roofs.back().height);
  }
  return drawn;
}

}  // namespace

Chart plot_chart(const Plot& plot) {
  Chart chart{fitted(plot.points.title, 100)};
  const std::size_t rows = plot.points.rows.size();
  const std::size_t drawn = (plot.kind == Plot::Kind::bar ? add_bars : add_points)(plot, chart);
  if (drawn < rows)
    chart.legend.push_back({fmt::format("{} of {} rows left out", rows - drawn, rows)});
  return chart;
}

}  // namespace rafter::report
