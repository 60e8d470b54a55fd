#include <fmt/format.h>

#include <algorithm>

#include "analysis/rates.h"
#include "base/units.h"
#include "report/chart/charts.h"
#include "report/names.h"

namespace rafter::report {
namespace {

using analysis::Saturation;
using analysis::SizedRun;

void add_regimes(const Saturation& curve, Chart& chart) {
  const std::map<std::string, Colour> colours{
      {"size-limited", 0xe69f00}, {"cache-bound", 0x009e73}, {"DRAM-bound", 0xcc79a7}};
  double from = chart.x.lowest();
  for (auto run = curve.runs.begin(); run != curve.runs.end(); ++run) {
    const bool is_last = run + 1 == curve.runs.end();
    if (!is_last && run[1].regime == run->regime) continue;
    const double to = is_last ? chart.x.highest() : std::sqrt(run->bytes * run[1].bytes);
    chart.bands.push_back({run->regime, std::exchange(from, to), to,
                           colours.contains(run->regime) ? colours.at(run->regime) : grey});
  }
  for (std::size_t step = 0; step < curve.fit.capacities.size(); ++step) {
    const double bytes = curve.fit.capacities[step].value;
    chart.bands.push_back({fmt::format("{}, to {} GB/s", step_size(curve.fit.capacities[step]),
                                       rounded(curve.fit.model.bandwidths[step + 1] / 1e9)),
                           bytes, bytes});
  }
}

void add_curve(const Saturation& curve, Colour colour, Chart& chart) {
  constexpr int steps = 80;
  Series fitted_line{.link = Link::curve};
  for (int step = 0; step <= steps; ++step) {
    const double first = curve.runs.front().bytes;
    const double bytes = first * std::pow(curve.runs.back().bytes / first, 1.0 * step / steps);
    fitted_line.spots.push_back({{bytes, curve.fit.model.throughput(bytes)}, colour, 0});
  }
  chart.add(std::move(fitted_line));
  for (const SizedRun& run : curve.runs) {
    const double rate = run.bytes / run.seconds;
    const std::string detail = fmt::format("{} GB/s at {} {}", rounded(rate / 1e9),
                                           format_bytes(run.bytes), fitted(run.shape, 80));
    chart.add(
        {.spots = {{{run.bytes, rate}, colour, 3, {}, detail}}, .subject = run.run->kernel->id});
  }
  chart.legend.push_back({curve_label(*curve.kernel, curve.fixed), colour});
}

// `spot_of` gives nothing for a run that has no place on the chart.
void add_scalings(std::span<const analysis::Scaling> scalings, Chart& chart, const auto& spot_of) {
  for (const analysis::Scaling& scaling : scalings) {
    const Colour colour = colour_of_series(chart.series.size());
    const std::string name = curve_label(*scaling.kernel, scaling.fixed);
    Series series{.link = Link::curve, .subject = scaling.points.back().run->kernel->id};
    for (const auto& point : scaling.points) {
      if (const std::optional<Point> at = spot_of(scaling, point))
        series.spots.push_back(
            {*at,
             colour,
             3,
             {},
             fmt::format("{}: {} on {}", name, rounded(at->y / chart.y.unit), point.workers)});
    }
    if (series.spots.empty()) continue;
    chart.add(std::move(series));
    chart.legend.push_back({name, colour});
  }
}

// The one parameter that tells the scalings of one kernel apart, if it is a number above zero.
std::optional<std::string> varied_in(std::span<const analysis::Scaling> scalings) {
  for (const auto& parameter : scalings.front().fixed) {
    const auto differs_only_there = [&](const analysis::Scaling& scaling) {
      analysis::Parameters others = scaling.fixed;
      const std::string own = std::exchange(others[parameter.first], parameter.second);
      return scaling.kernel == scalings.front().kernel && others == scalings.front().fixed &&
             analysis::number_of(own) > 0 &&
             scaling.points.front().workers == scalings.front().points.front().workers;
    };
    if (std::ranges::all_of(scalings, differs_only_there)) return parameter.first;
  }
  return std::nullopt;
}

// A curve for each number of workers.
Chart gains_against(const std::string& parameter, std::span<const analysis::Scaling> scalings) {
  Chart chart{"Strong scaling, as measured",
              {fitted(parameter, 40)},
              {"Speed-up over the fewest", 1, false}};
  std::map<double, std::vector<Spot>> by_workers;
  for (const analysis::Scaling& scaling : scalings) {
    for (const auto& point : std::span(scaling.points).subspan(1)) {
      const double gain = scaling.points.front().seconds / point.seconds;
      by_workers[point.workers].push_back(
          {.at = {*analysis::number_of(scaling.fixed.at(parameter)), gain},
           .detail = fmt::format("{}: {} on {}", curve_label(*scaling.kernel, scaling.fixed),
                                 rounded(gain), point.workers)});
    }
  }
  for (auto& [workers, spots] : by_workers) {
    const Colour colour = colour_of_series(chart.series.size());
    for (Spot& spot : spots) spot.colour = colour;
    chart.add({.link = Link::curve, .spots = std::move(spots)});
    chart.legend.push_back({fmt::format("{} workers", workers), colour});
  }
  return chart;
}

}  // namespace

Chart throughput_chart(const Saturation& curve, std::span<const Saturation> all) {
  Chart chart{"Throughput against size: " + curve_label(*curve.kernel, curve.fixed),
              {"Bytes of one launch (MB)", 1e6},
              {"GB/s", 1e9, false}};
  for (const Saturation& each : all) {
    if (each.kernel == curve.kernel) add_curve(each, colour_of_series(chart.legend.size()), chart);
  }
  add_regimes(curve, chart);
  chart.legend.push_back({"Dots are measured, and lines and cache steps fitted"});
  return chart;
}

// Each size's roof is the throughput that the fit gives it.
Chart roofs_by_size(const Saturation& curve, const Profile& profile) {
  const auto device = static_cast<std::size_t>(curve.kernel->device);
  const Work& work = curve.runs.back().run->work;
  const auto peak = device < profile.devices.size()
                        ? Roofs(profile.devices[device])
                              .peak(analysis::main_precision(work).value_or(Precision::fp64),
                                    analysis::concurrency(work))
                        : std::nullopt;
  Chart chart{"The roof of each size", {"FLOP/byte"}, rate_axis()};
  for (const double intensity : {0.02, 50.0}) chart.x.include(intensity);
  chart.y.include(peak ? peak->value : 10 * curve.fit.peak_throughput);
  if (peak) chart.roofs.push_back(ceiling_line(peak->name, peak->value, true));
  constexpr std::size_t sizes = 5;
  for (std::size_t index = 0; index < sizes; ++index) {
    const SizedRun& run = curve.runs[index * (curve.runs.size() - 1) / (sizes - 1)];
    const Colour colour = colour_of_part(static_cast<double>(index) / sizes);
    chart.roofs.push_back({"", 0, curve.fit.model.throughput(run.bytes), colour});
    chart.y.include(0.02 * chart.roofs.back().slope);
    chart.legend.push_back({format_bytes(run.bytes), colour});
    const Work& own = run.run->work;
    if (own.bytes.empty() || !(run.run->flop_rate() > 0)) continue;
    const Point at{*analysis::intensity(own, own.bytes.begin()->first), *run.run->flop_rate()};
    chart.add({.spots = {{at, colour, 3.5}}}, highest_intensity);
  }
  return chart;
}

Chart predicted_scaling(const Saturation& curve) {
  Chart chart{fmt::format("Predicted for {}, split over devices with their own caches",
                          format_bytes(curve.runs.back().bytes)),
              {"Devices"},
              {"Efficiency (%)", 0.01, false}};
  Series series{.link = Link::curve, .spots = {{{1, 1}, colour_of_series(0)}}};
  for (const double count : device_counts(curve)) {
    const double efficiency = curve.efficiency_on(count);
    series.spots.push_back({.at = {count, efficiency},
                            .colour = colour_of_series(0),
                            .detail = fmt::format("{} on {}", format_percent(efficiency), count)});
  }
  chart.add(std::move(series));
  return chart;
}

Chart gains_chart(std::span<const analysis::Scaling> scalings) {
  if (!scalings.empty() && scalings.size() > scalings.front().points.size()) {
    if (const auto parameter = varied_in(scalings)) return gains_against(*parameter, scalings);
  }
  Chart chart{"Strong scaling, as measured", {"Workers"}, {"Speed-up over the fewest", 1, false}};
  add_scalings(scalings, chart, [](const auto& scaling, const auto& point) {
    return Point{point.workers, scaling.points.front().seconds / point.seconds};
  });
  return chart;
}

Chart paths_chart(std::span<const analysis::Scaling> scalings, const Profile& profile) {
  Chart chart{"Each kernel's path as workers grow, under the roofs of the most",
              {"FLOP/byte at L1"},
              rate_axis()};
  double threads = 1;
  add_scalings(scalings, chart, [&](const auto&, const auto& point) -> std::optional<Point> {
    const auto intensity = analysis::intensity(point.run->work, Level::l1);
    if (!(point.run->flop_rate() > 0) || !intensity) return std::nullopt;
    threads = std::max(threads, std::round(analysis::concurrency(point.run->work)));
    return Point{*intensity, *point.run->flop_rate()};
  });
  const Roofs roofs(profile.devices.empty() ? Device() : profile.devices.front());
  const auto peak =
      roofs.peak(analysis::main_precision(profile.total).value_or(Precision::fp64), threads);
  if (const auto roof = roofs.bandwidth(Level::l1, threads); roof && peak)
    chart.set_roofs(
        {bandwidth_line(Level::l1, roof->value), ceiling_line(peak->name, peak->value, true)});
  return chart;
}

}  // namespace rafter::report
