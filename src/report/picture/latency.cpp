// Draws the roofline with latency as its third dimension, beside its two flat projections.
#include <cmath>
#include <utility>

#include "report/chart/dynamic.h"
#include "report/names.h"
#include "report/picture/drawing.h"
#include "report/picture/scenes.h"

namespace rafter::report {
namespace {

// Each coordinate goes from 0 to 1. Intensity runs to the right, latency into the page, rate up.
Point projected(double intensity, double latency, double rate) {
  return {80 + 330 * intensity + 170 * latency, 550 - 150 * latency - 310 * rate};
}

void draw_box(Scene& scene, const Axis& intensity, const Axis& latency, const Axis& rate) {
  const auto add = [&](const auto& shape) { scene.shapes.emplace_back(shape); };
  for (const auto& [part, text, room] : labelled_ticks(intensity, 330, false)) {
    add(Stroke{projected(part, 0, 0), projected(part, 1, 0), faint});
    add(Stroke{projected(part, 1, 0), projected(part, 1, 1), faint});
    add(Text{{projected(part, 0, 0).x, 568}, text, 11, ink, 0.5});
  }
  for (const auto& [part, text, room] : labelled_ticks(latency, 150, true)) {
    add(Stroke{projected(0, part, 0), projected(1, part, 0), faint});
    add(Stroke{projected(0, part, 0), projected(0, part, 1), faint});
    add(Text{{projected(1, part, 0).x + 10, projected(1, part, 0).y + 3}, text, 11, ink});
  }
  for (const auto& [part, text, room] : labelled_ticks(rate, 310, true)) {
    add(Stroke{projected(0, 0, part), projected(0, 1, part), faint});
    add(Stroke{projected(0, 1, part), projected(1, 1, part), faint});
    add(Text{{72, projected(0, 0, part).y + 4}, text, 11, ink, 1});
  }
  add(Stroke{projected(0, 0, 1), projected(0, 0, 0), ink});
  add(Stroke{projected(0, 0, 0), projected(1, 0, 0), ink});
  add(Stroke{projected(1, 0, 0), projected(1, 1, 0), ink});
  add(Text{{245, 592}, intensity.title, 12, ink, 0.5});
  add(Text{{26, 395}, rate.title, 12, ink, 0.5, -1.5708});
  add(Text{{535, 510}, latency.title, 12, ink, 0.5, std::atan2(-150, 170)});
}

}  // namespace

Scene latency_scene(const Profile& profile) {
  const analysis::Findings findings = analysis::examine(profile);
  const analysis::Timeline timeline = analysis::timeline_of(profile, findings);
  const TimedPoints points(profile, findings, timeline);
  std::vector<TimedPoint> all = points.windows;
  all.insert(all.end(), points.rows.begin(), points.rows.end());
  Chart side = points.side(all);
  Chart floor = points.floor(all);
  Scene scene{1000, 620, {}};
  add_title(
      scene, title_of(profile, 60),
      profile.total.sampled_loads
          ? "Latency is the mean of the processor's samples of loads"
          : "Latency is modelled from the level that served each load, and knows no prefetching");
  if (!points.windows.empty()) draw_time_scale(points.time.high, scene);
  draw_box(scene, floor.x, side.x, side.y);
  Placement placement({85, 60, 640, 548});
  for (std::size_t index = 0; index < side.series.size(); ++index) {
    const Spot& spot = side.series[index].spots[0];
    const auto [across, deep] = floor.parts(floor.series[index].spots[0].at);
    const Point centre = projected(across, deep, side.y.part(spot.at.y));
    const Point foot = projected(across, deep, 0);
    scene.shapes.emplace_back(marker({}, foot, 1.2, 0xbbbbbb));
    scene.shapes.emplace_back(marker({}, centre, spot.radius, spot.colour));
    // Only the box has room for names.
    const std::string name = std::exchange(side.series[index].label, "");
    floor.series[index].label.clear();
    if (name.empty()) continue;
    scene.shapes.emplace_back(Stroke{foot, centre, grey, 0.7, true});
    const auto placed = placement.place({{}, name, 10, ink}, {centre}, spot.radius);
    if (!placed) continue;
    scene.shapes.emplace_back(Stroke{centre, box_of(placed->text).nearest_to(centre), grey, 0.6});
    scene.shapes.emplace_back(placed->text);
  }
  draw(side, {700, 75, 975, 280}, scene);
  draw(floor, {700, 345, 975, 550}, scene);
  return scene;
}

}  // namespace rafter::report
