// Draws a roofline for each thread, coloured by time, and then rate, intensity and phase over time.
#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "model/names.h"
#include "report/chart/dynamic.h"
#include "report/names.h"
#include "report/picture/drawing.h"
#include "report/picture/scenes.h"

namespace rafter::report {
namespace {

constexpr double strip_left = 70;
constexpr double strip_right = 970;
constexpr std::size_t most_lanes = 16;
constexpr std::size_t most_columns = 4;
constexpr double panel_height = 290;
constexpr double lane_height = 14;

// The busiest, in the order of their numbers.
std::vector<int> threads_to_show(const Profile& profile) {
  std::map<int, double> seconds;
  for (const Window& window : profile.timeline)
    seconds[window.thread] += window.work.seconds.value_or(0);
  std::vector<int> threads;
  threads.reserve(seconds.size());
  for (const auto& [thread, busy] : seconds) threads.push_back(thread);
  std::ranges::stable_sort(threads, std::greater(), [&](int thread) { return seconds[thread]; });
  threads.resize(std::min(threads.size(), most_lanes));
  std::erase_if(threads, [&, longest = seconds[threads.front()]](int thread) {
    return seconds[thread] < 0.01 * longest;
  });
  std::ranges::sort(threads);
  return threads;
}

class TimelineLayout {
 public:
  explicit TimelineLayout(const Profile& profile)
      : profile_(profile),
        findings_(analysis::examine(profile)),
        timeline_(analysis::timeline_of(profile, findings_)),
        points_(profile, findings_, timeline_),
        threads_(threads_to_show(profile)) {}

  Scene laid_out() {
    add_title(
        scene_, title_of(profile_, 60),
        fmt::format("One point for each thread and window; FLOPs counted, {} bytes {}",
                    name_of(points_.level), points_.level == Level::l1 ? "counted" : "modelled"));
    draw_time_scale(points_.time.high, scene_);
    draw_rooflines();
    draw_over_time(points_.roofline.y, &TimedPoint::rate);
    draw_over_time(points_.roofline.x, &TimedPoint::intensity);
    draw_phases();
    scene_.height = y_ + 15;
    return scene_;
  }

 private:
  void add(const auto& shape) { scene_.shapes.emplace_back(shape); }

  void draw_rooflines() {
    const std::size_t columns = std::min(threads_.size(), most_columns);
    const double width = (strip_right - strip_left + 50) / static_cast<double>(columns);
    for (std::size_t index = 0; index < threads_.size(); ++index) {
      if (index % columns == 0) y_ += panel_height;
      const double x = strip_left + width * static_cast<double>(index % columns);
      const Box box{x, y_ - panel_height + 22, x + width - 50, y_ - 55};
      Chart chart = points_.roofline;
      if (index % columns != 0) chart.y.title.clear();
      for (const TimedPoint& point : points_.windows) {
        if (point.moment->window->thread == threads_[index])
          chart.series.push_back({.spots = {{{point.intensity, point.rate}, point.colour, 2.2}}});
      }
      draw(chart, box, scene_);
      const std::string name = fmt::format("Thread {}", threads_[index]);
      add(Text{{x + 4, box.top - 6}, name, 11, colour_of_series(index), 0, 0, true});
    }
  }

  Box next_strip(double height) {
    y_ += height + 32;
    return {strip_left, y_ - height - 32, strip_right, y_ - 32};
  }

  void draw_over_time(const Axis& axis, double TimedPoint::* figure) {
    Chart chart{"", points_.time, axis};
    chart.x.title.clear();
    for (const TimedPoint& point : points_.windows) {
      const Window& window = *point.moment->window;
      const auto thread = std::ranges::find(threads_, window.thread);
      if (thread == threads_.end()) continue;
      const Colour colour = colour_of_series(thread - threads_.begin());
      chart.series.push_back({.link = Link::curve,
                              .spots = {{{window.start, point.*figure}, colour, 0},
                                        {{window.end, point.*figure}, colour, 0}}});
    }
    draw(chart, next_strip(135), scene_);
  }

  void draw_phases() {
    const Box box = next_strip(lane_height * static_cast<double>(threads_.size()) + 2);
    draw({.x = points_.time}, box, scene_);
    for (std::size_t lane = 0; lane < threads_.size(); ++lane) {
      const double top = box.top + lane_height * static_cast<double>(lane);
      add(Text{{strip_left - 6, top + 10}, fmt::format("Thread {}", threads_[lane]), 10, ink, 1});
      for (const analysis::Moment& moment : timeline_.moments) {
        const Window& window = *moment.window;
        const auto x = [&](double time) { return box.at({points_.time.part(time)}).x; };
        if (window.thread == threads_[lane])
          add(rectangle({x(window.start), top, x(window.end), top + lane_height - 3},
                        is_working(window) ? colour_of_phase(moment.phase) : faint));
      }
    }
    y_ += 14;
    for (const analysis::Phase& phase : timeline_.phases) {
      std::vector<std::string> names;
      for (const auto& [kernel, share] : phase.rows) {
        if (names.size() < 3) names.push_back(label(*kernel, 34));
      }
      y_ += 16;
      add(rectangle({strip_left, y_ - 9, strip_left + 10, y_ + 1}, colour_of_phase(phase.number)));
      add(Text{{strip_left + 16, y_},
               fmt::format("Phase {} ({}): {}", phase.number,
                           phase.judged.verdict.bound_name().value_or("bound unknown"),
                           fmt::join(names, ", ")),
               10,
               ink});
    }
  }

  const Profile& profile_;
  const analysis::Findings findings_;
  const analysis::Timeline timeline_;
  TimedPoints points_;
  std::vector<int> threads_;
  Scene scene_{1000, 0, {}};
  double y_ = 60;
};

}  // namespace

void draw_time_scale(double end, Scene& scene) {
  constexpr int steps = 40;
  for (int step = 0; step < steps; ++step) {
    scene.shapes.emplace_back(rectangle({760.0 + 4 * step, 36, 764.0 + 4 * step, 46},
                                        colour_of_part((step + 0.5) / steps)));
  }
  scene.shapes.emplace_back(Text{{755, 46}, "Time: 0", 10, ink, 1});
  scene.shapes.emplace_back(Text{{925, 46}, format_seconds(end), 10, ink});
}

Scene timeline_scene(const Profile& profile) { return TimelineLayout(profile).laid_out(); }

}  // namespace rafter::report
