#include "steps/gpu_time.h"

#include <algorithm>

#include "base/text.h"
#include "steps/idleness.h"
#include "steps/step_finding.h"

namespace rafter::steps {
namespace {

constexpr std::size_t most_gaps = 2000;
constexpr std::size_t most_places = 40;
constexpr std::size_t most_collectives = 20'000;

// Sums what lies between two times.
struct Tally {
  double start = 0;
  double end = 0;
  Period period;
  std::map<const Cost*, double> calls;

  double overlap(double from, double to) const {
    return std::max(0.0, std::min(to, end) - std::max(from, start));
  }

  void add(const Activity& activity, const OperatorCall* call) {
    if (activity.start < start || activity.start > end ||
        (activity.start == end && activity.end > end))
      return;
    ++period.launches;
    if (activity.kind != ActivityKind::kernel) return;
    const double seconds = activity.end - activity.start;
    period.kernel_seconds += seconds;
    if (call == nullptr || call->cost->facts.lack || call->seconds <= 0) return;
    add_known(period.work.seconds, seconds);
    calls[call->cost] += seconds / call->seconds;
  }

  // In an order that does not depend on addresses, so that the sums repeat.
  Period finish(const OperatorCalls& all) {
    for (const OperatorCall& call : all.all()) {
      if (const auto count = calls.extract(call.cost))
        period.work += scaled_counts(call.cost->work, count.mapped());
    }
    return period;
  }
};

class Sweep {
 public:
  Sweep(const Trace& trace, Tally& whole, Tally& usual)
      : trace_(trace), tallies_{&whole, &usual}, now_(std::min(whole.start, usual.start)) {
    busy_until_.fill(now_);
  }

  void add(const Activity& activity) {
    run_until(activity.start);
    if (now_ < activity.start) {
      for (const IdlePart& part : explain_gap(trace_, now_, activity)) spend(part);
    }
    const Spent kind = activity.is_copy()                      ? Spent::copying
                       : activity.kind == ActivityKind::kernel ? Spent::computing
                                                               : Spent::communicating;
    double& until = busy_until_.at(static_cast<std::size_t>(kind));
    for (Tally* tally : tallies_) {
      if (kind == Spent::communicating)
        tally->period.communication_seconds += tally->overlap(std::max(until, now_), activity.end);
    }
    until = std::max(until, activity.end);
  }

  void finish(GpuTime& result, double origin) {
    run_until(tallies_[0]->end);
    spend({now_, tallies_[1]->end});
    std::ranges::stable_sort(places_, std::greater(),
                             [](const auto& place) { return place.second.seconds; });
    std::map<int, int> kept;
    for (const auto& [number, place] : places_) {
      if (kept.size() == most_places || place.seconds <= 0) break;
      kept[number] = static_cast<int>(result.places.size());
      result.places.push_back(place);
    }
    keep_longest_gaps();
    std::ranges::sort(gaps_, {}, &Gap::start);
    for (const Gap& gap : gaps_) {
      result.gaps.push_back({gap.start - origin, gap.end - origin, gap.cause,
                             gap.place && kept.contains(*gap.place)
                                 ? std::optional(kept[*gap.place])
                                 : std::nullopt});
    }
  }

 private:
  void run_until(double time) {
    for (std::size_t kind = 0; kind < busy_until_.size(); ++kind)
      spend({now_, std::min(time, busy_until_[kind]), all_spent[kind]});
  }

  void spend(const IdlePart& part) {
    if (part.end <= part.start) return;
    now_ = part.end;
    for (Tally* tally : tallies_)
      tally->period.spent[part.cause] += tally->overlap(part.start, part.end);
    if (part.cause == Spent::computing || tallies_[0]->overlap(part.start, part.end) <= 0) {
      if (part.cause != Spent::computing) note_place(part, true);
      return;
    }
    const bool goes_on =
        !gaps_.empty() && gaps_.back().end == part.start && gaps_.back().cause == part.cause;
    const std::optional<int> place = note_place(part, !goes_on);
    if (goes_on && gaps_.back().place == place) {
      gaps_.back().end = part.end;
      return;
    }
    if (gaps_.size() == 2 * most_gaps) keep_longest_gaps();
    gaps_.push_back({part.start, part.end, part.cause, place});
  }

  std::optional<int> note_place(const IdlePart& part, bool is_new_gap) {
    if (part.cause != Spent::host && part.cause != Spent::sync) return std::nullopt;
    const Line function = line_in(trace_.texts[part.function]);
    std::string name = line_in(Description::name_in(trace_.texts[part.name])).name;
    // Python names a method by its object's address.
    name = name.substr(0, name.find(" at 0x")) + (has(name, " at 0x") ? ">" : "");
    if (name.empty() && !function.name.empty())
      name = part.is_before ? function.name + ", before this line" : function.name;
    const auto [known, added] =
        numbers_.try_emplace({part.cause, name, part.function}, places_.size());
    if (added)
      places_.emplace_back(known->second,
                           IdlePlace{part.cause, name, function.file, function.line});
    IdlePlace& place = places_[known->second].second;
    const double seconds = tallies_[1]->overlap(part.start, part.end);
    place.seconds += seconds;
    if (seconds > 0 && is_new_gap) ++place.gaps;
    return known->second;
  }

  void keep_longest_gaps() {
    if (gaps_.size() <= most_gaps) return;
    std::ranges::nth_element(gaps_, gaps_.begin() + most_gaps, std::greater(),
                             [](const Gap& gap) { return gap.end - gap.start; });
    gaps_.resize(most_gaps);
  }

  const Trace& trace_;
  std::array<Tally*, 2> tallies_;  // the whole, and the usual period
  double now_;
  std::array<double, 3> busy_until_{};
  std::vector<Gap> gaps_;
  std::map<std::tuple<Spent, std::string, Index>, int> numbers_;
  std::vector<std::pair<int, IdlePlace>> places_;
};

}  // namespace

GpuTime time_of(int gpu, const Trace& trace, const OperatorCalls& calls, double origin) {
  GpuTime result{.number = gpu, .process = trace.process.value_or(gpu), .rank = trace.rank};
  std::vector<const Activity*> activities;
  for (const Activity& activity : trace.activities) {
    if (activity.gpu == gpu) activities.push_back(&activity);
  }
  Tally whole{activities.front()->start, std::ranges::max(activities, {}, &Activity::end)->end};
  Tally usual = whole;
  if (const std::optional<FoundSteps> found = find_steps(trace, activities)) {
    result.steps = found->steps;
    usual = {found->start, found->end};
  }
  Sweep sweep(trace, whole, usual);
  for (std::size_t index = 0; const Activity& activity : trace.activities) {
    const OperatorCall* call = calls.of_activity(index++);
    if (activity.gpu != gpu) continue;
    sweep.add(activity);
    whole.add(activity, call);
    usual.add(activity, call);
    if (call != nullptr && call->cost->facts.kind == OperatorKind::collective &&
        call->longest + 1 == index && result.collectives.size() < most_collectives) {
      // A call of the warm-up keeps its place in the series, with no time.
      const bool is_usual = usual.overlap(activity.start, activity.end) > 0;
      result.collectives.push_back(
          {call->cost->name + " " + call->cost->group, is_usual ? call->seconds : 0});
    }
  }
  sweep.finish(result, origin);
  result.whole = whole.finish(calls);
  result.usual = usual.finish(calls);
  return result;
}

}  // namespace rafter::steps
