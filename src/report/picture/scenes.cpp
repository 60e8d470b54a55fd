// The choice of a picture, and those that are only charts, one under the other.
#include "report/picture/scenes.h"

#include <fmt/format.h>

#include <array>

#include "base/error.h"
#include "report/chart/charts.h"
#include "report/names.h"
#include "report/picture/drawing.h"
#include "report/results.h"

namespace rafter::report {
namespace {

std::string rendered(const Scene& scene, PictureFormat format) {
  if (format == PictureFormat::svg) return to_svg(scene);
  return format == PictureFormat::png ? to_png(scene) : to_pdf(scene);
}

Scene titled(const std::string& title) {
  Scene scene{1000, 40, {}};
  add_title(scene, fitted(title, 80), "");
  return scene;
}

void draw_bars(const Chart& chart, const Box& box, Scene& scene) {
  draw({.x = chart.x}, box, scene);
  for (double y = box.top; const Series& bar : chart.series) {
    const auto x = [&](double value) { return box.at({chart.x.part(value)}).x; };
    scene.shapes.emplace_back(
        rectangle({x(0), y + 4, x(bar.spots[0].at.x), y + 18}, bar.spots[0].colour));
    scene.shapes.emplace_back(Text{{box.left - 8, y + 15}, bar.label, 11, ink, 1});
    y += 22;
  }
}

void append(const Chart& chart, Scene& scene, double height = 380, bool of_bars = false) {
  scene.shapes.emplace_back(Text{{70, scene.height + 18}, chart.title, 13, ink, 0, 0, true});
  const double top = scene.height += 30;
  if (chart.series.empty() && chart.roofs.empty()) {
    scene.height =
        15 + draw_legend({{"The profile has no figures for this chart"}}, {70, top}, scene);
    return;
  }
  const Box box{of_bars ? 290.0 : 70.0, top, chart.legend.empty() ? 960.0 : 700.0, top + height};
  of_bars ? draw_bars(chart, box, scene) : draw(chart, box, scene);
  scene.height = std::max(box.bottom + 45, draw_legend(chart.legend, {715, top}, scene)) + 15;
}

Scene sizes_scene(const Profile& profile) {
  constexpr std::size_t most_curves = 8;
  const analysis::Findings findings = analysis::examine(profile);
  const auto curves = saturations_of(profile, series_of(profile, findings));
  Scene scene = titled(title_of(profile, 70));
  for (const auto& curve : std::span(curves).first(std::min(curves.size(), most_curves))) {
    Chart chart = throughput_chart(curve, curves);
    for (const auto& [name, figures] : fit_figures(curve))
      chart.legend.push_back({fmt::format("{} {}", name, figures)});
    append(chart, scene, 280);
    append(roofs_by_size(curve, profile), scene, 220);
  }
  if (curves.size() > most_curves) {
    const Key remark{
        fmt::format("{} of {} curves left out", curves.size() - most_curves, curves.size())};
    scene.height = 15 + draw_legend({remark}, {70, scene.height}, scene);
  }
  return scene;
}

Scene scaling_scene(const Profile& profile) {
  const analysis::Findings findings = analysis::examine(profile);
  const std::vector<analysis::Scaling> scalings = scalings_of(series_of(profile, findings), {});
  Scene scene = titled(title_of(profile, 70));
  for (const Chart& chart : {paths_chart(scalings, profile), gains_chart(scalings)}) {
    if (!chart.series.empty()) append(chart, scene);
  }
  return scene;
}

}  // namespace

std::string picture(const Profile& profile, PictureFormat format, View view) {
  constexpr std::array scenes{roofline_scene, objects_scene, timeline_scene, latency_scene,
                              ranks_scene,    sizes_scene,   scaling_scene};
  return rendered(scenes.at(static_cast<std::size_t>(view))(profile), format);
}

std::string comparison_picture(const Compared& compared, PictureFormat format) {
  Scene scene = titled(fmt::format("{}", fmt::join(compared.names, " to ")));
  append(comparison_chart(compared, telling_level(compared)), scene, 490);
  return rendered(scene, format);
}

std::string recipe_picture(const std::string& title, const Results& results, PictureFormat format) {
  Scene scene = titled(title);
  const double empty_height = scene.height;
  for (const auto& result : results) {
    const Plot* plot = std::get_if<Plot>(&result);
    if (plot == nullptr) continue;
    const Chart chart = plot_chart(*plot);
    const bool of_bars = plot->kind == Plot::Kind::bar;
    append(chart, scene, of_bars ? 22.0 * static_cast<double>(chart.series.size()) : 380, of_bars);
  }
  if (scene.height == empty_height)
    throw Error(ExitStatus::bad_input, "the recipe has no chart to draw",
                "add a [[chart]], or leave out -o");
  return rendered(scene, format);
}

}  // namespace rafter::report
