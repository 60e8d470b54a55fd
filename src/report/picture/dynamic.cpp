#include "report/picture/dynamic.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/rates.h"
#include "base/units.h"
#include "model/names.h"
#include "report/table.h"

namespace rafter::report {

TimedPoints::TimedPoints(const Profile& profile)
    : level(profile.total.bytes.contains(Level::dram) ? Level::dram : Level::l1),
      of_instructions(!does_arithmetic(profile.total)),
      intensity{
          fmt::format("{}/byte at {}", of_instructions ? "Instructions" : "FLOP", name_of(level))},
      rate{of_instructions ? "Ginstr/s" : "GFLOP/s", 1e9} {
  intensity.include(1);
  rate.include(2e9);
  for (const Window& window : profile.timeline) end = std::max(end, window.end);
}

void TimedPoints::add(const analysis::Judged& judged, TimedPoint point) {
  constexpr double highest_intensity = 500;
  const Work& work = judged.work;
  const auto amount = of_instructions ? work.instructions : analysis::total_flops(work);
  if ((!of_instructions && !does_arithmetic(work)) || !(judged.rate(amount) > 0) ||
      !work.bytes.contains(level))
    return;
  point.intensity = std::min(*amount / std::max(work.bytes.at(level), 1.0), highest_intensity);
  point.rate = *judged.rate(amount);
  point.latency = judged.latency_seconds;
  intensity.include(point.intensity);
  rate.include(point.rate);
  points.push_back(std::move(point));
}

void TimedPoints::add_windows(const analysis::Timeline& timeline) {
  for (const analysis::Moment& moment : timeline.moments) {
    const Window& window = *moment.window;
    if (window.work.seconds > 0.1 * (window.end - window.start))
      add(moment.judged,
          {.colour = colour_of_part(window.start / std::max(end, 1e-9)), .moment = &moment});
  }
}

void TimedPoints::draw_time_scale(Scene& scene, const Box& box) const {
  constexpr int steps = 40;
  for (int step = 0; step < steps; ++step) {
    const auto x = [&](int at) { return std::lerp(box.left, box.right, 1.0 * at / steps); };
    scene.shapes.emplace_back(rectangle({x(step), box.top, x(step + 1), box.bottom},
                                        colour_of_part((step + 0.5) / steps)));
  }
  scene.shapes.emplace_back(Text{{box.left - 5, box.bottom}, "Time: 0", 10, ink, 1});
  scene.shapes.emplace_back(Text{{box.right + 5, box.bottom}, format_seconds(end), 10, ink});
}

}  // namespace rafter::report
