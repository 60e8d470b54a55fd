// What the charts of the timeline and of latency share: points on three common axes.
#pragma once

#include "analysis/timeline.h"
#include "report/chart/chart.h"

namespace rafter::report {

struct TimedPoint {
  double intensity = 0;
  double rate = 0;
  std::optional<double> latency;
  Colour colour = ink;  // of a window, by its time
  const analysis::Moment* moment = nullptr;
  const Kernel* kernel = nullptr;  // of a row
};

struct TimedPoints {
  Level level = Level::l1;       // whose bytes the intensities are of: the farthest that is known
  bool of_instructions = false;  // stand in for FLOPs, in a program that does next to none
  Axis time{"Time (s)", 1, false};
  Axis latency{"Mean load latency (ns)", 1e-9};
  Chart roofline;                   // for one thread, with no points
  std::vector<TimedPoint> windows;  // in which the thread worked
  std::vector<TimedPoint> rows;     // the longest with a latency, and the one with the highest

  TimedPoints(const Profile& profile, const analysis::Findings& findings,
              const analysis::Timeline& timeline);

  std::optional<TimedPoint> point_of(const analysis::Judged& judged) const;

  // The two flat projections of points with a latency: rate against it, and it against intensity.
  Chart side(const std::vector<TimedPoint>& points) const;
  Chart floor(const std::vector<TimedPoint>& points) const;
};

inline Colour colour_of_phase(int number) { return colour_of_series(number - 1); }

inline bool is_working(const Window& window) {
  return window.work.seconds > 0.1 * (window.end - window.start);
}

}  // namespace rafter::report
