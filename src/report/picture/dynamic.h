// What the pictures of the timeline and of latency share: points that have a time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/timeline.h"
#include "report/picture/chart.h"

namespace rafter::report {

struct TimedPoint {
  double intensity = 0;
  double rate = 0;
  std::optional<double> latency;
  Colour colour = 0;
  const analysis::Moment* moment = nullptr;
  std::string label;
};

struct TimedPoints {
  std::vector<TimedPoint> points;
  Level level = Level::l1;       // whose bytes the intensities are of: the farthest that is known
  bool of_instructions = false;  // stand in for FLOPs, in a program that does next to none
  double end = 0;
  Axis intensity;
  Axis rate;

  explicit TimedPoints(const Profile& profile);
  void add(const analysis::Judged& judged, TimedPoint point);
  void add_windows(const analysis::Timeline& timeline);  // coloured by their time
  void draw_time_scale(Scene& scene, const Box& box) const;
};

}  // namespace rafter::report
