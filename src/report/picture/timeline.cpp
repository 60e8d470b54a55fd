// Draws a roofline for each thread, coloured by time, and then rate, intensity and phase over time.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/rates.h"
#include "base/units.h"
#include "model/names.h"
#include "report/names.h"
#include "report/picture/dynamic.h"
#include "report/picture/scenes.h"

namespace rafter::report {
namespace {

constexpr double left = 70;
constexpr double right = 970;
constexpr std::size_t most_threads = 16;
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
  threads.resize(std::min(threads.size(), most_threads));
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
        points_(profile),
        threads_(threads_to_show(profile)) {
    points_.add_windows(timeline_);
  }

  Scene draw() {
    add_title(
        scene_, title_of(profile_, 60),
        fmt::format("One point for each thread and window; FLOPs counted, {} bytes {}",
                    name_of(points_.level), points_.level == Level::l1 ? "counted" : "modelled"));
    points_.draw_time_scale(scene_, {760, 36, 920, 46});
    draw_rooflines();
    draw_over_time(points_.rate, &TimedPoint::rate);
    draw_over_time(points_.intensity, &TimedPoint::intensity);
    draw_phases();
    scene_.height = y_ + 15;
    return scene_;
  }

 private:
  void add(const auto& shape) { scene_.shapes.emplace_back(shape); }

  void draw_rooflines() {
    const analysis::Roofs roofs(profile_.devices.front());
    const auto peak =
        points_.of_instructions
            ? std::nullopt
            : roofs.peak(analysis::main_precision(profile_.total).value_or(Precision::fp64), 1);
    const auto bandwidth = roofs.bandwidth(points_.level, 1);
    const bool has_roofs = peak && bandwidth;
    Chart chart{{}, points_.intensity, points_.rate};
    if (has_roofs) {
      chart.y.include(peak->value);
      chart.x.include(peak->value / bandwidth->value);
    }
    const std::size_t columns = std::min(threads_.size(), most_columns);
    const double width = (right - left + 50) / static_cast<double>(columns);
    for (std::size_t index = 0; index < threads_.size(); ++index) {
      if (index % columns == 0) y_ += panel_height;
      const double x = left + width * static_cast<double>(index % columns);
      chart.box = {x, y_ - panel_height + 22, x + width - 50, y_ - 55};
      chart.y.title = index % columns == 0 ? points_.rate.title : "";
      chart.draw(scene_);
      add(Text{{x + 4, chart.box.top - 6},
               fmt::format("Thread {}", threads_[index]),
               11,
               colour_of_series(index),
               0,
               0,
               true});
      if (has_roofs) {
        const double start = std::max(chart.x.lowest(), chart.y.lowest() / bandwidth->value);
        const Point ridge = chart.at(peak->value / bandwidth->value, peak->value);
        add(Stroke{chart.at(start, start * bandwidth->value), ridge, colour_of(points_.level),
                   1.6});
        add(Stroke{ridge, chart.at(chart.x.highest(), peak->value), ink, 1.6});
        add(Text{{chart.box.right, chart.box.top - 6},
                 fmt::format("{} GB/s, {} GFLOP/s", rounded(bandwidth->value / 1e9),
                             rounded(peak->value / 1e9)),
                 9,
                 grey,
                 1});
      }
      for (const TimedPoint& point : points_.points) {
        if (point.moment->window->thread == threads_[index])
          add(dot(chart.at(point.intensity, point.rate), 2.2, point.colour));
      }
    }
  }

  Chart over_time(const Axis& up, double height) {
    Chart chart{{left, y_, right, y_ + height}, {.is_logarithmic = false}, up};
    chart.x.include(points_.end);
    y_ += height + 32;
    return chart;
  }

  void draw_over_time(const Axis& axis, double TimedPoint::* figure) {
    const Chart chart = over_time(axis, 135);
    chart.draw(scene_);
    for (const TimedPoint& point : points_.points) {
      const Window& window = *point.moment->window;
      const auto thread = std::ranges::find(threads_, window.thread);
      if (thread != threads_.end())
        add(Stroke{chart.at(window.start, point.*figure), chart.at(window.end, point.*figure),
                   colour_of_series(thread - threads_.begin()), 2.2});
    }
  }

  void draw_phases() {
    Chart chart = over_time({}, lane_height * static_cast<double>(threads_.size()) + 2);
    chart.x.title = "Time (s)";
    chart.draw(scene_);
    for (std::size_t lane = 0; lane < threads_.size(); ++lane) {
      const double top = chart.box.top + lane_height * static_cast<double>(lane);
      add(Text{{left - 6, top + 10}, fmt::format("Thread {}", threads_[lane]), 10, ink, 1});
      for (const analysis::Moment& moment : timeline_.moments) {
        const Window& window = *moment.window;
        const auto x = [&](double time) { return std::lerp(left, right, chart.x.part(time)); };
        const bool works = window.work.seconds > 0.1 * (window.end - window.start);
        if (window.thread == threads_[lane])
          add(rectangle({x(window.start), top, x(window.end), top + lane_height - 3},
                        works ? colour_of_phase(moment.phase) : faint));
      }
    }
    y_ += 14;
    for (const analysis::Phase& phase : timeline_.phases) {
      std::vector<std::string> names;
      for (const auto& [kernel, share] : phase.rows) {
        if (names.size() < 3) names.push_back(label(*kernel, 34));
      }
      y_ += 16;
      add(rectangle({left, y_ - 9, left + 10, y_ + 1}, colour_of_phase(phase.number)));
      add(Text{{left + 16, y_},
               fmt::format("Phase {} ({}): {}", phase.number,
                           phase.judged.verdict.bound_name().value_or("bound unknown"),
                           fmt::join(names, ", ")),
               10,
               ink});
    }
  }

  // Not in the order of the threads' colours.
  static Colour colour_of_phase(int number) { return colour_of_series(number + 1); }

  const Profile& profile_;
  const analysis::Findings findings_;
  const analysis::Timeline timeline_;
  TimedPoints points_;
  std::vector<int> threads_;
  Scene scene_{1000, 0, {}};
  double y_ = 60;
};

}  // namespace

Scene timeline_scene(const Profile& profile) { return TimelineLayout(profile).draw(); }

}  // namespace rafter::report
