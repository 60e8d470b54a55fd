// Draws throughput against size with its regimes, and the roofline with a roof for each size.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/rates.h"
#include "base/units.h"
#include "report/names.h"
#include "report/picture/chart.h"
#include "report/picture/scenes.h"
#include "report/sweep.h"

namespace rafter::report {
namespace {

using analysis::Saturation;

constexpr std::size_t most_curves = 8;

void shade(const Saturation& curve, const Chart& chart, Scene& scene) {
  const std::map<std::string, Colour> colours{
      {"size-limited", 0xfdeedd}, {"cache-bound", 0xdff3ec}, {"DRAM-bound", 0xf7e8f1}};
  double left = chart.box.left;
  for (std::size_t at = 0; at < curve.runs.size(); ++at) {
    const analysis::SizedRun& run = curve.runs[at];
    const bool is_last = at + 1 == curve.runs.size();
    if (!is_last && curve.runs[at + 1].regime == run.regime) continue;
    const double right =
        is_last ? chart.box.right : chart.at(std::sqrt(run.bytes * curve.runs[at + 1].bytes), 1).x;
    if (colours.contains(run.regime))
      scene.shapes.emplace_back(
          rectangle({left, chart.box.top, right, chart.box.bottom}, colours.at(run.regime)));
    scene.shapes.emplace_back(
        Text{{(left + right) / 2, chart.box.bottom - 8}, run.regime, 10, grey, 0.5});
    left = right;
  }
}

void draw_throughput(const Saturation& curve, const Box& box, Scene& scene) {
  Chart chart{box, {"Bytes of one launch (MB)", 1e6}, {"Throughput (GB/s)", 1e9, false}};
  for (const analysis::SizedRun& run : curve.runs) {
    chart.x.include(run.bytes);
    chart.y.include(1.08 * run.bytes / run.seconds);
  }
  shade(curve, chart, scene);
  chart.draw(scene);
  const auto fitted_at = [&](int step) {
    const double bytes = curve.runs.front().bytes *
                         std::pow(curve.runs.back().bytes / curve.runs.front().bytes, step / 150.0);
    return chart.at(bytes, curve.fit.model.throughput(bytes));
  };
  for (const analysis::SizedRun& run : curve.runs)
    scene.shapes.emplace_back(
        dot(chart.at(run.bytes, run.bytes / run.seconds), 2.2, colour_of_series(0)));
  for (int step = 0; step < 150; ++step)
    scene.shapes.emplace_back(Stroke{fitted_at(step), fitted_at(step + 1), ink, 1.3});
  const auto& plateau = curve.fit.dram_bandwidth;
  const std::string figures =
      plateau ? fmt::format("plateau {} GB/s, saturated from {}", rounded(plateau->value / 1e9),
                            format_bytes(curve.fit.saturation_bytes->value))
              : "not saturated";
  scene.shapes.emplace_back(
      Text{{box.left, box.top - 8},
           fmt::format("{}: {}", curve_label(*curve.kernel, curve.fixed), figures),
           11,
           ink,
           0,
           0,
           true});
}

// Each size's roof is the throughput that the fit gives it.
void draw_roofs(const Saturation& curve, const Profile& profile, const Box& box, Scene& scene) {
  const auto device = static_cast<std::size_t>(curve.kernel->device);
  const Work& work = curve.runs.back().run->work;
  const auto peak = device < profile.devices.size()
                        ? analysis::Roofs(profile.devices[device])
                              .peak(analysis::main_precision(work).value_or(Precision::fp64),
                                    analysis::concurrency(work))
                        : std::nullopt;
  const double top = peak ? peak->value : 10 * curve.fit.peak_throughput;
  Chart chart{box, {"FLOP/byte"}, rate_axis()};
  for (const double intensity : {0.02, 50.0}) chart.x.include(intensity);
  for (const double rate :
       {top, 0.02 * std::min(curve.fit.model.throughput(curve.runs.front().bytes),
                             curve.fit.model.bandwidths.back())})
    chart.y.include(rate);
  chart.draw(scene);
  if (peak)
    scene.shapes.emplace_back(Stroke{chart.at(top / curve.fit.peak_throughput, top),
                                     chart.at(chart.x.highest(), top), ink, 1.6});
  constexpr std::size_t roofs = 5;
  for (std::size_t index = 0; index < roofs; ++index) {
    const analysis::SizedRun& run = curve.runs[index * (curve.runs.size() - 1) / (roofs - 1)];
    const double slope = curve.fit.model.throughput(run.bytes);
    const double first = std::max(chart.x.lowest(), chart.y.lowest() / slope);
    const double last = std::min(chart.x.highest(), top / slope);
    const Colour colour = colour_of_part(static_cast<double>(index) / roofs);
    scene.shapes.emplace_back(
        Stroke{chart.at(first, first * slope), chart.at(last, last * slope), colour, 1.4});
    scene.shapes.emplace_back(
        Text{{box.right - 4, box.bottom - 60 + 13.0 * static_cast<double>(index)},
             format_bytes(run.bytes),
             10,
             colour,
             1});
    const Work& own = run.run->work;
    if (own.bytes.empty() || !(run.run->flop_rate() > 0)) continue;
    scene.shapes.emplace_back(
        dot(chart.at(*analysis::intensity(own, own.bytes.begin()->first), *run.run->flop_rate()),
            3.5, colour));
  }
}

Plot efficiencies_of(const std::vector<analysis::Scaling>& scalings) {
  Plot plot{Plot::Kind::line, false, {"Efficiency", {"kernel", "Workers", "Efficiency (%)"}}};
  for (const analysis::Scaling& scaling : scalings) {
    for (const auto& point : scaling.points)
      plot.points.rows.push_back(
          {curve_label(*scaling.kernel, scaling.fixed), point.workers, 100 * (1 - point.loss)});
  }
  return plot;
}

// Against the roofs of the most workers.
Plot paths_of(const std::vector<analysis::Scaling>& scalings, const Profile& profile) {
  Plot plot{Plot::Kind::line,
            true,
            {"Each kernel's path as workers grow", {"kernel", "FLOP/byte at L1", "GFLOP/s"}}};
  double threads = 1;
  for (const analysis::Scaling& scaling : scalings) {
    for (const auto& point : scaling.points) {
      if (!(point.run->flop_rate() > 0) || !analysis::intensity(point.run->work, Level::l1))
        continue;
      plot.points.rows.push_back({curve_label(*scaling.kernel, scaling.fixed),
                                  *analysis::intensity(point.run->work, Level::l1),
                                  *point.run->flop_rate() / 1e9});
      threads = std::max(threads, std::round(analysis::concurrency(point.run->work)));
    }
  }
  const analysis::Roofs roofs(profile.devices.empty() ? Device() : profile.devices.front());
  if (const auto peak =
          roofs.peak(analysis::main_precision(profile.total).value_or(Precision::fp64), threads))
    plot.roofs.rows.push_back({peak->name, peak->value / 1e9, {}});
  if (const auto roof = roofs.bandwidth(Level::l1, threads))
    plot.roofs.rows.push_back({roof->name, {}, roof->value / 1e9});
  return plot;
}

}  // namespace

Scene sizes_scene(const Profile& profile) {
  const analysis::Findings findings = analysis::examine(profile);
  Scene scene{1100, 60, {}};
  add_title(scene, title_of(profile, 70),
            "The best shape at each size, the fitted model, and beside them the roof of each size");
  for (std::size_t count = 0;
       const Saturation& curve : saturations_of(profile, series_of(profile, findings))) {
    if (count++ == most_curves) break;
    draw_throughput(curve, {70, scene.height + 25, 680, scene.height + 305}, scene);
    draw_roofs(curve, profile, {770, scene.height + 25, 1075, scene.height + 305}, scene);
    scene.height += 360;
  }
  return scene;
}

Scene scaling_scene(const Profile& profile) {
  const analysis::Findings findings = analysis::examine(profile);
  const std::vector<analysis::Scaling> scalings = scalings_of(series_of(profile, findings), {});
  std::vector plots{paths_of(scalings, profile), efficiencies_of(scalings)};
  std::erase_if(plots, [](const Plot& plot) { return plot.points.rows.empty(); });
  return plots_scene(title_of(profile, 70), plots);
}

}  // namespace rafter::report
