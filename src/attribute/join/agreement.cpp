#include "attribute/join/agreement.h"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>
#include <set>
#include "model/nesting.h"

namespace rafter::attribute {
namespace {

using Concerns = std::function<bool(const Kernel&)>;
using Functions = std::set<int>;  // by id

constexpr double hot_share = 0.03;
constexpr double fewest_samples = 10;
constexpr double least_slowdown = 1.25;
constexpr double fastest_translated = 0.8;  // of native time; less means less work
constexpr double least_seconds_to_trace_a_load = 1e-9;
constexpr double most_difference = 0.08;

void disjoin(Profile& profile, const Concerns& concerns) {
  for (Kernel& kernel : profile.kernels)
    kernel.joinable = kernel.joinable && kernel.kind != KernelKind::region && !concerns(kernel);
}

Concerns within(const Profile& profile, const Functions& functions) {
  return [&](const Kernel& kernel) {
    return functions.contains(outermost(profile.kernels, kernel).id);
  };
}

// Of hot functions.
struct Signs {
  Functions uncounted;
  Functions suspects;  // that were not slowed
  Functions likely;    // those of them that fixed work cannot explain
};

// It takes the traffic pass's seconds out of the kernels.
Signs signs_in(Profile& profile) {
  std::map<int, double> slowed;
  std::map<int, double> simulating;
  std::set<std::optional<std::string>> folded;
  double all_slowed = 0;
  for (Kernel& kernel : profile.kernels) {
    const int function = outermost(profile.kernels, kernel).id;
    if (const auto taken = kernel.evidence.counters.extract(traffic_seconds)) {
      slowed[function] += taken.mapped();
      all_slowed += taken.mapped();
    }
    if (const auto taken = kernel.evidence.counters.extract(simulating_seconds))
      simulating[function] += taken.mapped();
    if (kernel.role() == Role::cold_functions) folded.insert(kernel.module);
  }
  const double whole = profile.total.thread_seconds.value_or(0);
  Signs signs;
  for (const auto& [id, work] : work_by_function(profile.kernels)) {
    const Kernel& function = profile.kernels[id - 1];
    const double seconds = work.thread_seconds.value_or(0);
    if (work.samples < fewest_samples || seconds < hot_share * whole ||
        function.role() == Role::unsampled)
      continue;
    const bool is_own_code = work.system_seconds <= 0.5 * work.seconds.value_or(0);
    if (!(work.instructions > 0)) {
      if (!folded.contains(function.module)) signs.uncounted.insert(id);
      continue;
    }
    const bool kept_its_time = is_own_code && slowed[id] < least_slowdown * seconds;
    const bool ran_faster =
        is_own_code && slowed[id] - simulating[id] < fastest_translated * seconds;
    if (kept_its_time || ran_faster || all_slowed < least_slowdown * whole)
      signs.suspects.insert(id);
    if (kept_its_time &&
        least_seconds_to_trace_a_load * work.loads.value_or(0) > (least_slowdown - 1) * seconds)
      signs.likely.insert(id);
  }
  return signs;
}

// FLOPs where there are any: they do not depend on how long threads wait for each other.
double amount_of(const Work& work, bool by_flops) {
  if (!by_flops) return work.instructions.value_or(0);
  double sum = 0;
  for (const auto& [precision, flops] : work.flops.value_or(std::map<Precision, double>()))
    sum += flops;
  return sum;
}

Functions counted_differently(const Profile& first, const Profile& again) {
  using Key = std::pair<std::string, std::optional<std::string>>;
  const auto by_name = [](const Profile& profile) {
    std::map<Key, Work> sums;
    for (const auto& [id, work] : work_by_function(profile.kernels))
      sums[{profile.kernels[id - 1].name, profile.kernels[id - 1].module}] += work;
    return sums;
  };
  std::map<Key, Work> ones = by_name(first);
  std::map<Key, Work> others = by_name(again);
  Functions different;
  for (const Kernel& function : first.kernels) {
    if (function.parent) continue;
    const Key key{function.name, function.module};
    const bool by_flops = amount_of(ones[key], true) > 0;
    const double one = amount_of(ones[key], by_flops);
    const double other = amount_of(others[key], by_flops);
    if (std::abs(one - other) > most_difference * std::max(one, other))
      different.insert(function.id);
  }
  return different;
}

}  // namespace

void disagree(Profile& profile, const std::string& reason, const Concerns& concerns) {
  disjoin(profile, concerns);
  add_warning(profile.warnings,
              {"passes-disagree",
               fmt::format("The program did different work in its passes: {}. So there is no rate. "
                           "Record it in one run, or make the runs do the same work.",
                           reason)});
}

void check_endings(Profile& joined, const Run& earlier, const Run& later) {
  const auto all = [](const Kernel&) { return true; };
  if (earlier.exit_status != later.exit_status) {
    disagree(joined,
             fmt::format("it ended with status {}, then {}", earlier.exit_status.value_or(0),
                         later.exit_status.value_or(0)),
             all);
  } else if (!earlier.complete || !later.complete ||
             has_warning(joined.warnings, "process-outlived")) {
    disagree(joined, "a pass was cut short", all);
  }
}

void check_work(Profile& joined, bool may_read_clock, const Recount& recount) {
  const auto [uncounted, suspects, likely] = signs_in(joined);
  if (has_warning(joined.warnings, "passes-disagree")) return;
  const auto name_of_first = [&](const Functions& some) {
    return joined.kernels[*some.begin() - 1].short_name();
  };
  // Where the translator let a process go, it is no surprise that code went uncounted.
  if (has_warning(joined.warnings, "not-counted") ||
      has_warning(joined.warnings, "child-not-counted")) {
    if (!uncounted.empty()) disjoin(joined, within(joined, uncounted));
  } else if (!uncounted.empty()) {
    return disagree(joined, name_of_first(uncounted) + " ran only in the first",
                    within(joined, uncounted));
  }
  if (!may_read_clock || suspects.empty()) return;
  if (const std::optional<Profile> again = recount ? recount() : std::nullopt) {
    const Functions different = counted_differently(joined, *again);
    const auto proof = std::ranges::find_first_of(suspects, different);
    if (proof != suspects.end()) {
      disagree(joined,
               fmt::format("how much {} does depends on its speed or on chance",
                           name_of_first({*proof})),
               within(joined, different));
    }
  } else if (!likely.empty()) {
    disjoin(joined, within(joined, likely));
    joined.warnings.push_back(
        {"may-time-itself", fmt::format("{} took no longer in the traffic pass. It may run by the "
                                        "clock, so it has no rate. Record it in one run.",
                                        name_of_first(likely))});
  }
}

}  // namespace rafter::attribute
