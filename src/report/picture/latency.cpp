// Draws the roofline with latency as its third dimension, beside its two flat projections.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "model/names.h"
#include "report/names.h"
#include "report/picture/dynamic.h"
#include "report/picture/scenes.h"

namespace rafter::report {
namespace {

constexpr std::size_t most_latency_rows = 10;

// Each coordinate goes from 0 to 1. Intensity runs to the right, latency into the page, rate up.
Point projected(double intensity, double latency, double rate) {
  return {80 + 330 * intensity + 170 * latency, 550 - 150 * latency - 310 * rate};
}

void draw_box(Scene& scene, const TimedPoints& points, const Axis& latency) {
  const auto add = [&](const auto& shape) { scene.shapes.emplace_back(shape); };
  for (const auto& [part, text] : points.intensity.ticks()) {
    if (text.empty()) continue;
    add(Stroke{projected(part, 0, 0), projected(part, 1, 0), faint});
    add(Stroke{projected(part, 1, 0), projected(part, 1, 1), faint});
    add(Text{{projected(part, 0, 0).x, 568}, text, 11, ink, 0.5});
  }
  for (const auto& [part, text] : latency.ticks()) {
    if (text.empty()) continue;
    add(Stroke{projected(0, part, 0), projected(1, part, 0), faint});
    add(Stroke{projected(0, part, 0), projected(0, part, 1), faint});
    add(Text{{projected(1, part, 0).x + 10, projected(1, part, 0).y + 3}, text, 11, ink});
  }
  for (const auto& [part, text] : points.rate.ticks()) {
    if (text.empty()) continue;
    add(Stroke{projected(0, 0, part), projected(0, 1, part), faint});
    add(Stroke{projected(0, 1, part), projected(1, 1, part), faint});
    add(Text{{72, projected(0, 0, part).y + 4}, text, 11, ink, 1});
  }
  add(Stroke{projected(0, 0, 1), projected(0, 0, 0), ink});
  add(Stroke{projected(0, 0, 0), projected(1, 0, 0), ink});
  add(Stroke{projected(1, 0, 0), projected(1, 1, 0), ink});
  add(Text{{245, 592}, points.intensity.title, 12, ink, 0.5});
  add(Text{{26, 395}, points.rate.title, 12, ink, 0.5, -1.5708});
  add(Text{{535, 510}, latency.title, 12, ink, 0.5, std::atan2(-150, 170)});
}

}  // namespace

Scene latency_scene(const Profile& profile) {
  const analysis::Findings findings = analysis::examine(profile);
  const analysis::Timeline timeline = analysis::timeline_of(profile, findings);
  TimedPoints points(profile);
  points.add_windows(timeline);
  std::erase_if(points.points, [](const TimedPoint& point) { return !point.latency; });
  const bool has_windows = !points.points.empty();
  for (std::size_t row = 0; row < std::min(findings.rows.size(), most_latency_rows); ++row) {
    const analysis::Judged& judged = findings.rows[row];
    if (judged.latency_seconds && 100 * judged.work.seconds.value_or(0) >= findings.whole.seconds) {
      points.add(judged, {.colour = has_windows ? ink : colour_of_series(row),
                          .label = label(*judged.kernel, 28)});
    }
  }
  Axis latency{"Mean load latency (ns)", 1e-9};
  latency.include(2e-9);
  for (const TimedPoint& point : points.points) latency.include(*point.latency);

  Scene scene{1000, 620, {}};
  add_title(
      scene, title_of(profile, 60),
      profile.total.sampled_loads
          ? "Latency is the mean of the processor's samples of loads"
          : "Latency is modelled from the level that served each load, and knows no prefetching");
  if (has_windows) points.draw_time_scale(scene, {760, 36, 920, 46});
  draw_box(scene, points, latency);
  const Chart side{{700, 75, 975, 280}, latency, points.rate};
  const Chart floor{{700, 345, 975, 550}, points.intensity, latency};
  side.draw(scene);
  floor.draw(scene);
  Placement placement({85, 60, 640, 548});
  for (const TimedPoint& point : points.points) {
    const double across = points.intensity.part(point.intensity);
    const Point centre =
        projected(across, latency.part(*point.latency), points.rate.part(point.rate));
    const Point foot = projected(across, latency.part(*point.latency), 0);
    const double radius = point.label.empty() ? 2 : 4.5;
    scene.shapes.emplace_back(dot(foot, 1.2, 0xbbbbbb));
    if (!point.label.empty()) scene.shapes.emplace_back(Stroke{foot, centre, grey, 0.7, true});
    for (const Point at :
         {centre, side.at(*point.latency, point.rate), floor.at(point.intensity, *point.latency)})
      scene.shapes.emplace_back(dot(at, radius, point.colour));
    if (point.label.empty()) continue;
    const auto placed = placement.place(
        {{}, fmt::format("{} ({})", point.label, format_seconds(*point.latency)), 10, ink},
        {centre}, radius);
    if (!placed) continue;
    scene.shapes.emplace_back(Stroke{centre, box_of(placed->text).nearest_to(centre), grey, 0.6});
    scene.shapes.emplace_back(placed->text);
  }
  return scene;
}

}  // namespace rafter::report
