#include "analysis/scaling/resources.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "analysis/rates.h"
#include "analysis/scaling/least_squares.h"

namespace rafter::analysis {
namespace {

constexpr std::size_t fewest_configurations = 4;
constexpr std::size_t most_scalings = 40;
constexpr int pursuits = 2500;
constexpr std::size_t most_resource_steps = 15;
constexpr double least_loss = 0.05;

double dot(const Numbers& one, const Numbers& other) {
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0);
}
double norm(const Numbers& numbers) { return std::sqrt(dot(numbers, numbers)); }

void subtract(Numbers& from, const Numbers& column, double weight) {
  for (std::size_t at = 0; at < from.size(); ++at) from[at] -= weight * column[at];
}

bool fits(const std::vector<std::string>& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
  });
}

// Its raw counters, or else Rafter's own figures. Waiting falls on no kernel, so it is the run's.
std::map<std::string, double> counters_of(const Judged& run, const Judged* whole) {
  std::map<std::string, double> counters = run.kernel->evidence.counters;
  counters.erase("footprint_bytes");
  if (!counters.empty()) return counters;
  const Work& work = run.work;
  for (const auto& [name, figure] :
       {std::pair("instructions", work.instructions),
        {"flops", total_flops(work)},
        {"loads", work.loads},
        {"l1_misses", work.l1_misses},
        {"l2_misses", work.l2_misses},
        {"l3_misses", work.l3_misses},
        {"page_faults", work.page_faults},
        {"system_seconds", work.system_seconds},
        {"waiting_seconds", (whole != nullptr ? whole->work : work).waiting_seconds},
        {"blocked_seconds", (whole != nullptr ? whole->work : work).blocked_seconds}}) {
    if (figure) counters[name] = *figure;
  }
  if (work.bytes.contains(Level::dram) && work.seconds > 0)
    counters["dram_bytes_per_second"] = work.bytes.at(Level::dram) / *work.seconds;
  return counters;
}

// Ensemble orthogonal matching pursuit: the mean weight of each column over many random pursuits.
class Ensemble {
 public:
  Ensemble(const std::vector<Numbers>& columns, const Numbers& target)
      : columns_(columns), target_(target) {}

  Numbers weights() {
    Numbers sums(columns_.size());
    std::mt19937 random(1);
    for (int pursuit = 0; pursuit < pursuits; ++pursuit) {
      std::vector<std::size_t> chosen;
      const State* state = &state_of(chosen);
      while (chosen.size() < std::min(most_resource_steps, target_.size() - 1) &&
             !state->next.empty()) {
        double drawn =
            std::ldexp(static_cast<double>(random()), -32) *
            std::accumulate(state->next.begin(), state->next.end(), 0.0,
                            [](double sum, const auto& each) { return sum + each.first; });
        auto next = state->next.begin();
        while (next + 1 != state->next.end() && (drawn -= next->first) > 0) ++next;
        chosen.insert(std::ranges::upper_bound(chosen, next->second), next->second);
        state = &state_of(chosen);
      }
      for (std::size_t at = 0; at < chosen.size(); ++at)
        sums[chosen[at]] += state->weights[at] / pursuits;
    }
    return sums;
  }

 private:
  struct State {
    Numbers weights;
    std::vector<std::pair<double, std::size_t>>
        next;  // the three most correlated with what is left
  };

  const State& state_of(const std::vector<std::size_t>& chosen) {
    const auto [entry, added] = states_.try_emplace(chosen);
    State& state = entry->second;
    if (!added) return state;
    std::vector<const Numbers*> columns;
    columns.reserve(chosen.size());
    for (const std::size_t column : chosen) columns.push_back(&columns_[column]);
    state.weights = nonnegative_weights(columns, target_);
    Numbers left = target_;
    for (std::size_t at = 0; at < chosen.size(); ++at)
      subtract(left, *columns[at], state.weights[at]);
    for (std::size_t column = 0; column < columns_.size() && norm(left) > 0.01 * norm(target_);
         ++column) {
      const double correlation = dot(columns_[column], left);
      if (correlation > 1e-9 && !std::ranges::binary_search(chosen, column))
        state.next.emplace_back(correlation, column);
    }
    std::ranges::sort(state.next, std::greater());
    state.next.resize(std::min<std::size_t>(state.next.size(), 3));
    return state;
  }

  const std::vector<Numbers>& columns_;
  const Numbers& target_;
  std::map<std::vector<std::size_t>, State> states_;
};

// From 0 to 1, and then of unit length. False if it changes by less than 1%, which is noise.
bool normalise(Numbers& column) {
  const auto [least, most] = std::ranges::minmax(column);
  if (most - least <= 0.01 * std::abs(most)) return false;
  for (double& value : column) value -= least;
  const double length = norm(column);
  for (double& value : column) value /= length;
  return true;
}

void explain(Scaling& scaling, const ResourceGroups& table,
             const std::map<Parameters, const Judged*>& wholes) {
  Numbers losses;
  std::map<std::string, Numbers> by_name;
  for (const Scaling::Point& point : scaling.points) {
    losses.push_back(point.loss);
    const auto whole = wholes.find(point.run->kernel->parameters);
    for (const auto& [name, count] :
         counters_of(*point.run, whole != wholes.end() ? whole->second : nullptr))
      by_name[name].push_back(count / (fits(table.shared, name) ? point.workers : 1));
  }
  std::vector<Numbers> columns;
  std::vector<std::pair<std::string, std::string>> names;  // of the group and the counter
  for (auto& [name, column] : by_name) {
    const auto group = std::ranges::find_if(table.groups, [&, &counter = name](const auto& each) {
      return fits(each.second, counter);
    });
    if (column.size() != losses.size() || group == table.groups.end() || !normalise(column))
      continue;
    columns.push_back(column);
    names.emplace_back(group->first, name);
  }
  if (losses.size() < fewest_configurations) {
    scaling.why_none = fmt::format("{} configurations are too few to tell; it takes {}",
                                   losses.size(), fewest_configurations);
  } else if (std::ranges::max(losses) < least_loss) {
    scaling.why_none = "it loses next to nothing";
  } else if (columns.empty()) {
    scaling.why_none = "no counter of any resource group changes";
  }
  if (!scaling.why_none.empty()) return;
  const Numbers weights = Ensemble(columns, losses).weights();
  std::map<std::string, std::pair<Resource, Numbers>> by_group;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    auto& [resource, left] =
        by_group.try_emplace(names[column].first, Resource{names[column].first}, losses)
            .first->second;
    subtract(left, columns[column], weights[column]);
    if (weights[column] > 0) resource.counters.emplace_back(names[column].second, weights[column]);
  }
  for (auto& [name, entry] : by_group) {
    auto& [resource, left] = entry;
    resource.significance = std::max(0.0, 1 - norm(left) / norm(losses));
    std::ranges::stable_sort(resource.counters, std::greater(),
                             &std::pair<std::string, double>::second);
    scaling.resources.push_back(resource);
  }
  std::ranges::stable_sort(scaling.resources, std::greater(), &Resource::significance);
}

}  // namespace

std::vector<Scaling> scalings_of(const std::vector<Series>& series, const ResourceGroups& groups) {
  std::map<Parameters, const Judged*> wholes;
  for (const Series& each : series) {
    for (const Judged* run : each.runs) {
      if (each.kernel->name == whole_program) wholes[run->kernel->parameters] = run;
    }
  }
  std::vector<Scaling> scalings;
  for (const Series& each : series) {
    std::map<Parameters, std::map<double, std::vector<const Judged*>>, InNumericOrder> curves;
    for (const Judged* run : each.runs) {
      Parameters fixed = run->kernel->parameters;
      std::erase_if(fixed, [](const auto& entry) {
        return counts_workers(entry.first) || entry.first == "run";
      });
      if (const auto workers = workers_of(run->kernel->parameters);
          workers && run->work.seconds > 0)
        curves[fixed][*workers].push_back(run);
    }
    for (auto& [fixed, by_workers] : curves) {
      if (by_workers.size() < 2 || scalings.size() == most_scalings) continue;
      Scaling& scaling = scalings.emplace_back(Scaling{each.kernel, fixed});
      for (auto& [workers, runs] : by_workers) {
        std::ranges::sort(runs, {}, [](const Judged* run) { return run->work.seconds; });
        Scaling::Point& point = scaling.points.emplace_back(Scaling::Point{
            workers, *runs[runs.size() / 2]->work.seconds, 0, runs[runs.size() / 2]});
        point.loss = 1 - scaling.points.front().workers * scaling.points.front().seconds /
                             (workers * point.seconds);
      }
      explain(scaling, groups, wholes);
    }
  }
  return scalings;
}

}  // namespace rafter::analysis
