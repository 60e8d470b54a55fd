#include "report/chart/dynamic.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/rates.h"
#include "base/units.h"
#include "model/names.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {
namespace {

constexpr std::size_t most_latency_rows = 10;

Chart projection(Chart chart, const std::vector<TimedPoint>& points, bool is_side) {
  for (const TimedPoint& point : points) {
    if (!point.latency) continue;
    const Point at =
        is_side ? Point{*point.latency, point.rate} : Point{point.intensity, *point.latency};
    Series& series = chart.series.emplace_back(Series{.spots = {{at, point.colour, 2}}});
    if (point.kernel == nullptr) continue;
    series.label = fmt::format("{} ({})", label(*point.kernel, 28), format_seconds(*point.latency));
    series.spots[0].radius = 4.5;
    series.subject = point.kernel->id;
  }
  return chart;
}

// The outermost with traffic enough to keep the points on the axis: data that fits in a cache moves
// next to nothing beyond it.
Level level_with_traffic(const Work& total) {
  const double amount =
      (does_arithmetic(total) ? total_flops(total) : total.instructions).value_or(0);
  Level outermost = Level::l1;
  for (const auto& [level, bytes] : total.bytes) {
    if (10 * amount < highest_intensity * bytes) outermost = level;
  }
  return outermost;
}

}  // namespace

TimedPoints::TimedPoints(const Profile& profile, const analysis::Findings& findings,
                         const analysis::Timeline& timeline)
    : level(level_with_traffic(profile.total)),
      of_instructions(!does_arithmetic(profile.total)),
      roofline{
          "Roofs for one thread",
          {fmt::format("{}/byte at {}", of_instructions ? "Instructions" : "FLOP", name_of(level))},
          {of_instructions ? "Ginstr/s" : "GFLOP/s", 1e9}} {
  for (const Window& window : profile.timeline) time.include(window.end);
  for (const analysis::Moment& moment : timeline.moments) {
    auto point = is_working(*moment.window) ? point_of(moment.judged) : std::nullopt;
    if (!point) continue;
    windows.push_back({point->intensity, point->rate, point->latency,
                       colour_of_part(time.part(moment.window->start)), &moment});
  }
  for (const analysis::Judged& row : findings.rows) {
    if (const auto point = point_of(row); point && point->latency) rows.push_back(*point);
  }
  if (rows.size() > most_latency_rows) {
    const auto last = rows.begin() + most_latency_rows - 1;
    if (const auto highest = std::ranges::max_element(rows, {}, &TimedPoint::latency);
        highest > last)
      *last = *highest;
    rows.resize(most_latency_rows);
  }
  for (const double intensity : {0.3, 3.0}) roofline.x.include(intensity);
  for (const double rate : {5e8, 5e9}) roofline.y.include(rate);
  for (const double seconds : {2e-9, 1e-8}) latency.include(seconds);
  for (const auto* points : {&windows, &rows}) {
    for (const TimedPoint& point : *points) {
      roofline.x.include(std::min(point.intensity, highest_intensity));
      roofline.y.include(point.rate);
      if (point.latency) latency.include(*point.latency);
    }
  }
  if (profile.devices.empty() || profile.timeline.empty() || of_instructions) return;
  const Roofs roofs(profile.devices.front());
  const auto peak = roofs.peak(*analysis::main_precision(profile.total), 1);
  if (const auto bandwidth = roofs.bandwidth(level, 1); peak && bandwidth)
    roofline.set_roofs(
        {bandwidth_line(level, bandwidth->value), ceiling_line(peak->name, peak->value, true)});
}

std::optional<TimedPoint> TimedPoints::point_of(const analysis::Judged& judged) const {
  const Work& work = judged.work;
  const auto amount = of_instructions ? work.instructions : total_flops(work);
  if ((!of_instructions && !does_arithmetic(work)) || !(judged.rate(amount) > 0) ||
      !work.bytes.contains(level))
    return std::nullopt;
  return TimedPoint{.intensity = *amount / std::max(work.bytes.at(level), 1.0),
                    .rate = *judged.rate(amount),
                    .latency = judged.latency_seconds,
                    .kernel = judged.kernel};
}

Chart TimedPoints::side(const std::vector<TimedPoint>& points) const {
  return projection({"Rate against latency", latency, roofline.y}, points, true);
}

Chart TimedPoints::floor(const std::vector<TimedPoint>& points) const {
  return projection({"Latency against intensity", roofline.x, latency}, points, false);
}

}  // namespace rafter::report
