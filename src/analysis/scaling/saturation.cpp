#include "analysis/scaling/saturation.h"

#include <algorithm>
#include <span>

namespace rafter::analysis {
namespace {

constexpr double same_size = 1.02;
constexpr std::size_t most_fitted = 400;

// A launch is a call of the kernel's function. If the objects that it goes through are smaller than
// what a call asks for, it is one pass over those.
std::optional<SizedRun> sized(const Profile& profile, const Judged& run) {
  const Kernel& kernel = *run.kernel;
  const Work& work = run.work;
  if (kernel.parameters.contains("bytes") && work.bytes.empty()) {
    const auto bytes = number_of(kernel.parameters.at("bytes"));
    return bytes > 0 && work.seconds > 0
               ? std::optional(SizedRun{
                     *bytes, *work.seconds / std::max(kernel.calls.value_or(1), 1.0), "", "", &run})
               : std::nullopt;
  }
  if (work.bytes.empty() || !(work.bytes.begin()->second > 0) || !work.seconds) return std::nullopt;
  const Kernel* function = &kernel;
  while (function->parent && function->kind != KernelKind::region)
    function = &profile.kernels[*function->parent - 1];
  const double asked = work.bytes.begin()->second;
  double bytes = asked / std::max(function->calls.value_or(1), 1.0);
  if (const auto footprint = kernel.evidence.counters.find("footprint_bytes");
      footprint != kernel.evidence.counters.end() && footprint->second > 0)
    bytes = std::min(bytes, footprint->second);
  return SizedRun{bytes, *work.seconds * bytes / asked, "", "", &run};
}

SizedRun best_of(std::span<const SizedRun> of_a_size) {
  std::map<Parameters, std::vector<SizedRun>> by_shape;
  for (const SizedRun& each : of_a_size) {
    Parameters shape = each.run->kernel->parameters;
    std::erase_if(shape, [&](const auto& entry) {
      return entry.first == "run" || std::ranges::all_of(of_a_size, [&](const SizedRun& other) {
               return std::ranges::count(other.run->kernel->parameters, entry) != 0;
             });
    });
    by_shape[shape].push_back(each);
  }
  std::optional<SizedRun> best;
  const auto pace = [](const SizedRun& run) { return run.seconds / run.bytes; };
  for (auto& [shape, runs] : by_shape) {
    std::ranges::sort(runs, {}, pace);
    if (best && pace(*best) <= pace(runs[runs.size() / 2])) continue;
    best = runs[runs.size() / 2];
    best->shape = text_of(shape);
  }
  return *best;
}

void mark_regimes(Saturation& curve, double cache_bytes) {
  const SizeFit& fit = curve.fit;
  curve.is_core_bound =
      fit.dram_bandwidth && fit.capacities.empty() && 8 * fit.saturation_bytes->value < cache_bytes;
  for (SizedRun& run : curve.runs) {
    const bool is_small = fit.saturation_bytes
                              ? run.bytes < fit.saturation_bytes->value
                              : fit.launch_seconds && fit.launch_seconds->value > 0.1 * run.seconds;
    const double capacity = fit.capacities.empty() ? 0 : fit.capacities.back().value;
    const bool is_cached =
        fit.dram_bandwidth ? run.bytes < capacity : run.bytes < std::max(capacity, cache_bytes);
    run.regime = is_small              ? "size-limited"
                 : curve.is_core_bound ? "core-bound"
                 : is_cached           ? "cache-bound"
                 : fit.dram_bandwidth  ? "DRAM-bound"
                                       : "not saturated";
  }
}

}  // namespace

double Saturation::efficiency_on(double devices) const {
  return fit.model.seconds(runs.back().bytes) /
         (devices * fit.model.seconds(runs.back().bytes / devices));
}

std::optional<double> Saturation::most_useful_devices() const {
  if (!fit.saturation_bytes || fit.saturation_bytes->low == 0) return std::nullopt;
  return std::max(1.0, runs.back().bytes / fit.saturation_bytes->value);
}

std::vector<Saturation> saturations_of(const Profile& profile, const std::vector<Series>& series) {
  std::vector<Saturation> curves;
  for (const Series& each : series) {
    std::map<Parameters, std::vector<SizedRun>, InNumericOrder> by_workers;
    for (const Judged* run : each.kernel->name != whole_program || series.size() == 1
                                 ? each.runs
                                 : std::vector<const Judged*>()) {
      Parameters fixed = run->kernel->parameters;
      std::erase_if(fixed, [](const auto& entry) {
        return !counts_workers(entry.first) && entry.first != "intensity";
      });
      if (const auto point = sized(profile, *run)) by_workers[fixed].push_back(*point);
    }
    for (auto& [fixed, runs] : by_workers) {
      std::ranges::stable_sort(runs, {}, &SizedRun::bytes);
      Saturation curve{each.kernel, fixed};
      for (auto first = runs.begin(), last = first; first != runs.end(); first = last) {
        last = std::ranges::upper_bound(first, runs.end(), same_size * first->bytes, {},
                                        &SizedRun::bytes);
        curve.runs.push_back(best_of({first, last}));
      }
      if (curve.runs.size() < fewest_sizes) continue;
      std::vector<std::pair<double, double>> points;
      for (std::size_t at = 0; at < curve.runs.size(); at += 1 + curve.runs.size() / most_fitted)
        points.emplace_back(curve.runs[at].bytes, curve.runs[at].seconds);
      const auto device = static_cast<std::size_t>(each.kernel->device);
      const double cache_bytes =
          device < profile.devices.size() && !profile.devices[device].caches.empty()
              ? static_cast<double>(profile.devices[device].caches.back().size_bytes)
              : 0;
      curve.fit = fit_sizes(points, cache_bytes);
      mark_regimes(curve, cache_bytes);
      curves.push_back(std::move(curve));
    }
  }
  return curves;
}

}  // namespace rafter::analysis
