#include "analysis/scaling/series.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

#include "base/text.h"

namespace rafter::analysis {
namespace {

constexpr std::size_t most_series = 16;
constexpr double least_series_share = 0.05;

auto identity_of(const Kernel& kernel) {
  return std::tuple(kernel.name, kernel.kind, kernel.line, kernel.device);
}

double seconds_of(const Series& series, std::optional<double> Work::* figure = &Work::seconds) {
  double sum = 0;
  for (const Judged* run : series.runs) sum += (run->work.*figure).value_or(0);
  return sum;
}

}  // namespace

bool InNumericOrder::operator()(const Parameters& one, const Parameters& other) const {
  const auto key = [](const Parameters::value_type& each) {
    return std::tuple(each.first, number_of(each.second).value_or(INFINITY), each.second);
  };
  return std::ranges::lexicographical_compare(one, other, {}, key, key);
}

bool has_parameters(const Profile& profile) {
  return std::ranges::any_of(profile.kernels, [](const Kernel& kernel) {
    return std::ranges::any_of(kernel.parameters, [](const auto& each) {
      return each.first != "run" && each.first != "id" && each.first != "part";
    });
  });
}

std::vector<Series> series_of(const Profile& profile, const Findings& findings) {
  if (!has_parameters(profile)) return {};
  std::map<Parameters, double> wholes;
  for (const Judged& row : findings.rows)
    wholes[row.kernel->parameters] += row.work.seconds.value_or(0);
  std::map<decltype(identity_of(Kernel())), std::pair<double, Series>> all;
  for (const Judged& row : findings.rows) {
    const bool is_setting_up = row.verdict.bound == Bound::system ||
                               row.kernel->role() == Role::unsampled ||
                               row.kernel->name == "[others]";
    if (row.work.seconds >= least_series_share * wholes[row.kernel->parameters] && !is_setting_up)
      all[identity_of(*row.kernel)].first += *row.work.seconds;
  }
  for (const Judged& each : findings.kernels) {
    const auto found = each.kernel->kind == KernelKind::region
                           ? all.try_emplace(identity_of(*each.kernel)).first
                           : all.find(identity_of(*each.kernel));
    if (found == all.end() || !is_timed(each.work) || !each.joinable) continue;
    found->second.second.kernel = each.kernel;
    found->second.second.runs.push_back(&each);
  }
  // A function has its loop's row in the runs where that loop is short.
  std::set<decltype(identity_of(Kernel()))> repeated;
  for (const auto& [identity, entry] : all) {
    const Kernel* kernel = entry.second.kernel;
    if (kernel == nullptr || kernel->kind != KernelKind::loop || !kernel->parent) continue;
    const auto around = all.find(identity_of(profile.kernels[*kernel->parent - 1]));
    if (around != all.end() && seconds_of(entry.second) > 0.8 * seconds_of(around->second.second))
      repeated.insert(around->first);
  }
  std::multimap<double, Series, std::greater<>> ranked;
  for (auto& [identity, entry] : all) {
    const Series& each = entry.second;
    const bool sets_up = each.kernel != nullptr && each.kernel->kind != KernelKind::region &&
                         2 * seconds_of(each, &Work::system_seconds) > seconds_of(each);
    if (each.runs.size() > 1 && !sets_up && !repeated.contains(identity))
      ranked.insert(std::move(entry));
  }
  std::vector<Series> series;
  for (auto& [seconds, each] : ranked) {
    if (series.size() < most_series || each.kernel->name == whole_program)
      series.push_back(std::move(each));
  }
  return series;
}

bool counts_workers(const std::string& parameter) {
  const std::string key = key_of(parameter);
  return key == "np" || key == "nt" ||
         std::ranges::any_of(std::array{"threads", "ranks", "processes", "procs", "nodes", "gpus",
                                        "cores", "tasks"},
                             [&](const char* word) { return key.ends_with(word); });
}

std::optional<double> workers_of(const Parameters& parameters) {
  std::optional<double> workers;
  for (const auto& [name, value] : parameters) {
    if (counts_workers(name) && number_of(value) >= 1)
      workers = workers.value_or(1) * *number_of(value);
  }
  return workers;
}

std::optional<double> number_of(const std::string& text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() && std::isfinite(value)
             ? std::optional(value)
             : std::nullopt;
}

std::string text_of(const Parameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters)
    text.append(text.empty() ? "" : " ").append(name).append("=").append(value);
  return text;
}

}  // namespace rafter::analysis
