#include "steps/step_finding.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.h"

namespace rafter::steps {
namespace {

using Activities = std::span<const Activity* const>;
using Borders = std::vector<double>;  // before, between and after the steps

constexpr double slowest_usual_step = 1.25;  // over the median of those after it
constexpr std::size_t most_periods = 64;
constexpr std::size_t fewest_repeated_launches = 6;

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

double launch_time(const Trace& trace, const Activity& activity) {
  const Call* call = trace.call(activity.correlation);
  return call != nullptr ? call->start : activity.start;
}

// The profiler's own, or else the outermost.
std::vector<Span> step_annotations(const Trace& trace) {
  std::vector<Span> marks;
  std::ranges::copy_if(trace.annotations.all(), std::back_inserter(marks),
                       [&](const Span& span) { return names_a_step(trace.texts[span.text]); });
  const auto is_other = [&](const Span& span) {
    return !trace.texts[span.text].starts_with("ProfilerStep#");
  };
  if (!std::ranges::all_of(marks, is_other)) std::erase_if(marks, is_other);
  std::ranges::sort(marks, {}, [](const Span& span) { return std::pair(span.start, -span.end); });
  std::vector<Span> outermost;
  for (const Span& mark : marks) {
    if (outermost.empty() || mark.end > outermost.back().end) outermost.push_back(mark);
  }
  return outermost;
}

// A step ends when both the host and the GPU are done with it.
Borders annotated_borders(const Trace& trace, Activities activities) {
  const std::vector<Span> marks = step_annotations(trace);
  if (marks.empty()) return {};
  Borders borders{marks.front().start};
  for (const Span& mark : marks) borders.push_back(mark.end);
  std::vector<double> launches(borders.size());
  // What runs before the first call's work was launched before the trace began.
  const auto is_traced = [&](const Activity* each) {
    return trace.call(each->correlation) != nullptr;
  };
  const auto first = std::ranges::find_if(activities, is_traced);
  for (const Activity* activity : activities) {
    const bool is_left_over = first != activities.end() && activity->start < (*first)->start;
    const double time = is_left_over ? -HUGE_VAL : launch_time(trace, *activity);
    if (time > marks.back().end) continue;
    const auto step = std::ranges::upper_bound(marks, time, {}, &Span::start) - marks.begin();
    borders[step] = std::max(borders[step], activity->end);
    ++launches[step];
  }
  // The profiler opens one more step, and stops in it.
  const double usual = *std::max_element(launches.begin() + 1, launches.end());
  if (usual == 0) return {};
  if (const std::size_t last = marks.size(); last > 1 && 2 * launches[last] < launches[last - 1])
    borders.pop_back();
  for (std::size_t step = 1; step < borders.size(); ++step)
    borders[step] = std::max(borders[step], borders[step - 1]);
  return borders;
}

struct Repeats {
  std::size_t period = 0;
  std::size_t count = 0;
  std::size_t end = 0;

  std::size_t length() const { return period * count; }
};

Repeats longest_repeats(Activities kernels, std::size_t period) {
  Repeats best;
  for (std::size_t index = period, run = 0; index < kernels.size(); ++index) {
    run = kernels[index]->row == kernels[index - period]->row ? run + 1 : 0;
    if (run >= period && run / period + 1 >= best.count)
      best = {period, run / period + 1, index + 1};
  }
  return best;
}

// A step's length is the distance between the launches of a kernel that it has once.
Repeats best_repeats(Activities kernels) {
  std::map<Index, std::size_t> last;
  std::map<std::size_t, std::size_t> distances;
  for (std::size_t index = 0; index < kernels.size(); ++index) {
    const auto [before, is_first] = last.try_emplace(kernels[index]->row, index);
    if (!is_first) ++distances[index - std::exchange(before->second, index)];
  }
  std::multimap<std::size_t, std::size_t, std::greater<>> likely;
  for (const auto& [distance, count] : distances) likely.emplace(distance * count, distance);
  std::set<std::size_t> periods;
  for (const auto& [weight, distance] : likely) {
    if (periods.size() < most_periods) periods.insert(distance);
  }
  Repeats best;
  for (const std::size_t period : periods) {
    if (const Repeats found = longest_repeats(kernels, period); found.length() > best.length())
      best = found;
  }
  return best;
}

// The layers of one pass repeat too. Other kernels follow them, and the host never waits for one.
bool are_layers(const Trace& trace, Activities kernels, const Repeats& found) {
  const Activities last = kernels.subspan(found.end - found.period, found.period);
  std::set<Index> rows;
  for (const Activity* kernel : last) rows.insert(kernel->row);
  const double from = launch_time(trace, *kernels[found.end - found.length()]);
  const double to = launch_time(trace, *last.back());
  const auto waits = std::ranges::count_if(trace.calls, [&](const Call& call) {
    return call.kind == CallKind::wait && call.start > from && call.start < to;
  });
  return static_cast<std::size_t>(waits) + 1 < found.count &&
         !std::ranges::all_of(kernels.subspan(found.end),
                              [&](const Activity* kernel) { return rows.contains(kernel->row); });
}

Borders repeated_borders(const Trace& trace, Activities activities) {
  std::vector<const Activity*> kernels;
  std::ranges::copy_if(activities, std::back_inserter(kernels),
                       [](const Activity* each) { return each->kind == ActivityKind::kernel; });
  // Streams overtake each other, but the host launches in one order.
  std::ranges::stable_sort(kernels, {}, &Activity::correlation);
  const Repeats found = best_repeats(kernels);
  const std::size_t first = found.end - found.length();
  if (found.length() < fewest_repeated_launches || 2 * found.length() < kernels.size() ||
      are_layers(trace, kernels, found))
    return {};
  Borders borders;
  double done = kernels.front()->start;
  for (std::size_t index = 0; index <= found.end; ++index) {
    if (index >= first && (index - first) % found.period == 0) borders.push_back(done);
    if (index < found.end) done = std::max(done, kernels[index]->end);
  }
  // The very first lacks the pause that comes before each of the others.
  if (first == 0 && found.count > 2) borders.erase(borders.begin());
  return borders;
}

}  // namespace

bool names_a_step(std::string_view name) {
  std::string key = key_of(name);
  key.erase(key.find_last_not_of("0123456789_") + 1);
  return key == "profilerstep" || key == "step" || key == "iteration" || key == "iter" ||
         key == "train_step" || key == "training_step" || name.starts_with("step[");
}

std::optional<FoundSteps> find_steps(const Trace& trace, Activities activities) {
  Steps steps;
  Borders borders = annotated_borders(trace, activities);
  if (borders.empty()) {
    borders = repeated_borders(trace, activities);
    steps.sign = StepSign::repetition;
  }
  if (borders.size() < 2) return std::nullopt;
  std::vector<double> lengths;
  for (std::size_t step = 1; step < borders.size(); ++step)
    lengths.push_back(borders[step] - borders[step - 1]);
  const double usual = median_of({lengths.begin() + std::ssize(lengths) / 2, lengths.end()});
  if (!(usual > 0)) return std::nullopt;
  const auto first = std::ranges::find_if(
      lengths, [&](double length) { return length <= slowest_usual_step * usual; });
  const double start = borders[first - lengths.begin()];
  steps.count = static_cast<int>(lengths.end() - first);
  steps.warm_up_seconds = std::max(0.0, start - activities.front()->start);
  steps.least_seconds = *std::min_element(first, lengths.end());
  steps.most_seconds = *std::max_element(first, lengths.end());
  return FoundSteps{steps, start, borders.back()};
}

}  // namespace rafter::steps
