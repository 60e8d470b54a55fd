#include "analysis/timeline.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/clusters.h"
#include "analysis/latency.h"
#include "analysis/rates.h"

namespace rafter::analysis {
namespace {

constexpr std::size_t most_axes = 32;
constexpr double least_phase_share = 0.02;

using Shares = std::map<std::size_t, double>;  // of a window's time, by row

double busy_seconds(const Window& window) { return window.work.thread_seconds.value_or(0); }

// A window knows its rows' instructions, and each row how long its instructions take.
std::vector<Shares> shares_by_row(const Profile& profile, const Findings& findings) {
  std::map<int, std::size_t> row_of;
  for (std::size_t row = 0; row < findings.parts.size(); ++row) {
    for (const Kernel* member : findings.parts[row].members) row_of[member->id] = row;
  }
  const auto pace_of = [](const Work& work) {
    return work.thread_seconds.value_or(1) / std::max(work.instructions.value_or(0), 1.0);
  };
  std::vector<Shares> all;
  for (const Window& window : profile.timeline) {
    Shares& shares = all.emplace_back();
    double sum = 0;
    for (const auto& [kernel, instructions] : window.instructions) {
      if (!row_of.contains(kernel)) continue;
      const Work& work = findings.rows[row_of[kernel]].work;
      const double seconds =
          instructions * std::max(pace_of(is_timed(work) ? work : profile.total), 1e-12);
      shares[row_of[kernel]] += seconds;
      sum += seconds;
    }
    for (auto& [row, share] : shares) share /= sum;
  }
  return all;
}

// The same loop is another phase at a fifth of its speed, as when its data outgrows a cache.
Specimen specimen_of(const Window& window, const Shares& shares) {
  Specimen specimen{
      std::vector<double>(most_axes), {}, shares.empty() ? 0 : busy_seconds(window), window.thread};
  for (const auto& [row, share] : shares) specimen.shares[std::min(row, most_axes - 1)] += share;
  const double rate = window.work.instructions.value_or(0) / std::max(busy_seconds(window), 1e-6);
  specimen.traits = {
      0.3 * std::log2(std::clamp(rate, 1e8, 1e11)),
      0.1 * std::log2(std::clamp(intensity(window.work, Level::l1).value_or(0), 1.0 / 64, 4.0))};
  return specimen;
}

// A window that only waits stays in its thread's phase.
void number_phases(const std::vector<Shares>& shares, std::vector<Moment>& moments) {
  std::vector<Specimen> specimens;
  specimens.reserve(moments.size());
  for (std::size_t at = 0; at < moments.size(); ++at)
    specimens.push_back(specimen_of(*moments[at].window, shares[at]));
  std::vector<std::size_t> labels = find_clusters(specimens);
  std::map<std::size_t, double> first_seen;
  for (std::size_t at = 0; at < moments.size(); ++at) {
    const Window& window = *moments[at].window;
    const bool only_waits = specimens[at].weight < 0.1 * (window.end - window.start);
    if (only_waits && at > 0 && moments[at - 1].window->thread == window.thread)
      labels[at] = labels[at - 1];
    double& first = first_seen.try_emplace(labels[at], window.start).first->second;
    first = std::min(first, window.start);
  }
  for (std::size_t at = 0; at < moments.size(); ++at) {
    const std::pair own{first_seen[labels[at]], labels[at]};
    moments[at].phase =
        1 + static_cast<int>(std::ranges::count_if(first_seen, [&](const auto& other) {
          return std::pair(other.second, other.first) < own;
        }));
  }
}

// The share of wall time of each window: its working time over the threads that worked meanwhile.
std::vector<double> wall_seconds(const std::vector<Window>& windows) {
  const auto load_of = [](const Window& window) {
    return busy_seconds(window) / std::max(window.end - window.start, 1e-9);
  };
  std::map<double, double> at_time;  // first the change in the load, and then the integral
  for (const Window& window : windows) {
    if (window.end <= window.start) continue;
    at_time[window.start] += load_of(window);
    at_time[window.end] -= load_of(window);
  }
  double load = 0;
  double integral = 0;
  double before = 0;
  for (auto& [time, value] : at_time) {
    integral += (time - std::exchange(before, time)) / std::max(load, 1.0);
    load += std::exchange(value, integral);
  }
  std::vector<double> seconds;
  seconds.reserve(windows.size());
  for (const Window& window : windows) {
    seconds.push_back(window.end <= window.start
                          ? 0
                          : load_of(window) * (at_time[window.end] - at_time[window.start]));
  }
  return seconds;
}

struct PhaseSums {
  Work work;
  double wall_seconds = 0;
  double latency = 0;  // times the loads
  Shares seconds_by_row;
  std::map<int, double> seconds_by_thread;
  std::map<int, int> visits_by_thread;
};

Phase phase_of(int number, PhaseSums sums, const Findings& findings) {
  Phase phase{number, {std::move(sums.work)}};
  Work& work = phase.judged.work;
  const double busy = std::max(work.thread_seconds.value_or(0), 1e-12);
  work.seconds = sums.wall_seconds;
  work.system_seconds = work.system_seconds.value_or(0) * sums.wall_seconds / busy;
  if (sums.latency > 0) phase.judged.latency_seconds = sums.latency / *work.loads;
  std::map<Bound, double> by_bound;
  for (const auto& [index, seconds] : sums.seconds_by_row) {
    const Judged& row = findings.rows[index];
    if (row.verdict.bound) by_bound[*row.verdict.bound] += seconds;
    if (seconds >= least_phase_share * busy) phase.rows.emplace_back(row.kernel, seconds / busy);
  }
  std::ranges::stable_sort(phase.rows, std::greater(), &std::pair<const Kernel*, double>::second);
  const auto second = [](const auto& entry) { return entry.second; };
  if (!by_bound.empty())
    phase.judged.verdict.bound = std::ranges::max_element(by_bound, {}, second)->first;
  phase.visits = std::ranges::max_element(sums.visits_by_thread, {}, second)->second;
  const double longest = std::ranges::max_element(sums.seconds_by_thread, {}, second)->second;
  double of_workers = 0;
  for (const auto& [thread, seconds] : sums.seconds_by_thread) {
    if (seconds < 0.02 * longest) continue;
    of_workers += seconds;
    ++phase.threads;
  }
  if (longest > 0) phase.imbalance = std::max(0.0, 1 - of_workers / phase.threads / longest);
  return phase;
}

Moment moment_of(const Window& window, const Shares& shares, const Profile& profile,
                 const Findings& findings, const Judge& judge) {
  Moment moment{&window, {window.work}};
  Judged& judged = moment.judged;
  judged.verdict = {.headroom = judge(window.work).headroom};
  if (!shares.empty()) {
    const Judged& row =
        findings.rows[std::ranges::max_element(shares, {}, &Shares::value_type::second)->first];
    judged.kernel = row.kernel;
    judged.verdict.bound = row.verdict.bound;
  }
  // The two passes number their threads alike, if they had as many.
  const bool is_known = std::ssize(profile.threads) == profile.timeline.back().thread + 1 &&
                        window.thread >= 0 && window.thread < std::ssize(profile.threads);
  const ThreadTraffic traffic = is_known ? profile.threads[window.thread] : ThreadTraffic();
  judged.latency_seconds =
      mean_load_latency(window.work, profile.devices.front(),
                        traffic.remote_bytes.value_or(0) / std::max(traffic.dram_bytes, 1.0));
  return moment;
}

}  // namespace

Timeline timeline_of(const Profile& profile, const Findings& findings) {
  Timeline timeline;
  if (profile.timeline.empty() || profile.devices.empty()) return timeline;
  const std::vector<Shares> shares = shares_by_row(profile, findings);
  const Judge judge(profile.devices.front());
  for (std::size_t at = 0; at < shares.size(); ++at)
    timeline.moments.push_back(
        moment_of(profile.timeline[at], shares[at], profile, findings, judge));
  number_phases(shares, timeline.moments);

  const std::vector<double> walls = wall_seconds(profile.timeline);
  std::map<int, PhaseSums> by_phase;
  for (std::size_t at = 0; at < shares.size(); ++at) {
    const Moment& moment = timeline.moments[at];
    const Window& window = *moment.window;
    PhaseSums& sums = by_phase[moment.phase];
    sums.work += window.work;
    sums.wall_seconds += walls[at];
    sums.latency += moment.judged.latency_seconds.value_or(0) * window.work.loads.value_or(0);
    for (const auto& [row, share] : shares[at])
      sums.seconds_by_row[row] += share * busy_seconds(window);
    sums.seconds_by_thread[window.thread] += busy_seconds(window);
    if (at == 0 || timeline.moments[at - 1].phase != moment.phase ||
        profile.timeline[at - 1].thread != window.thread)
      ++sums.visits_by_thread[window.thread];
  }
  for (auto& [number, sums] : by_phase)
    timeline.phases.push_back(phase_of(number, std::move(sums), findings));
  return timeline;
}

}  // namespace rafter::analysis
