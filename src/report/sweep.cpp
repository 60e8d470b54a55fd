#include "report/sweep.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "report/grid.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {
namespace {

using analysis::Estimate;
using analysis::Findings;
using analysis::Saturation;
using analysis::Scaling;

constexpr std::size_t sizes_on_a_screen = 14;
constexpr std::size_t curves_on_a_screen = 4;

std::string bandwidth(double value) { return rounded(value / 1e9) + " GB/s"; }

std::string with_interval(const Estimate& estimate, const auto& format) {
  return estimate.low == 0 ? "below " + format(estimate.high)
                           : fmt::format("{} ({} to {})", format(estimate.value),
                                         format(estimate.low), format(estimate.high));
}

std::string fit_lines(const Saturation& curve, bool is_of_a_program) {
  std::string text;
  const auto line = [&](const char* name, const std::string& what) {
    text += fmt::format("  {:<16}{}\n", name, what);
  };
  for (const auto& [name, figures] : fit_figures(curve)) line(name.c_str(), figures);
  if (!is_of_a_program) return text;
  std::vector<std::string> efficiencies;
  const std::vector<double> counts = device_counts(curve);
  for (std::size_t at = 0; at < counts.size(); at += 1 + counts.size() / 6)
    efficiencies.push_back(
        fmt::format("{} on {}", format_percent(curve.efficiency_on(counts[at])), counts[at]));
  if (!efficiencies.empty())
    line("strong scaling", fmt::format("{} split evenly: {}", format_bytes(curve.runs.back().bytes),
                                       fmt::join(efficiencies, ", ")));
  if (const auto most = curve.most_useful_devices())
    line("", fmt::format("more than {} devices are wasted", rounded(*most)));
  return text;
}

Json estimate_json(const std::optional<Estimate>& estimate, const char* name, Json& intervals) {
  intervals[name] = estimate ? Json{estimate->low, estimate->high} : Json();
  return estimate ? Json(estimate->value) : Json();
}

Json saturation_json(const Saturation& curve) {
  const analysis::SizeFit& fit = curve.fit;
  Json object{{"kernel", curve.kernel->name},
              {"line", value(curve.kernel->line)},
              {"device", curve.kernel->device},
              {"parameters", curve.fixed},
              {"saturated", fit.dram_bandwidth.has_value()}};
  Json intervals;
  const std::optional<Estimate> last_cache =
      fit.capacities.empty() ? std::nullopt : std::optional(fit.capacities.back());
  for (const auto& [name, estimate] :
       {std::pair("launch_seconds", fit.launch_seconds),
        {"saturation_bytes", fit.saturation_bytes},
        {"cache_bytes", last_cache},
        {"dram_bandwidth", curve.is_core_bound ? std::nullopt : fit.dram_bandwidth}}) {
    object[name] = estimate_json(estimate, name, intervals);
  }
  object.update({{"intervals", intervals},
                 {"peak_bandwidth", fit.peak_throughput},
                 {"steps", fit.model.capacities},
                 {"plateaus", fit.model.bandwidths},
                 {"method", "modelled"},
                 {"useful_devices", value(curve.most_useful_devices())}});
  object["strong_scaling"] = list(device_counts(curve), [&](double count) -> Json {
    return {{"devices", value(count)}, {"efficiency", curve.efficiency_on(count)}};
  });
  object["runs"] = list(curve.runs, [&](const analysis::SizedRun& run) -> Json {
    return {{"kernel", run.run->kernel->id},
            {"bytes", value(run.bytes)},
            {"seconds", run.seconds},
            {"fitted_seconds", fit.model.seconds(run.bytes)},
            {"best_shape", run.shape.empty() ? Json() : Json(run.shape)},
            {"regime", run.regime}};
  });
  return object;
}

Json scaling_json(const Scaling& scaling) {
  const auto point = [](const Scaling::Point& each) -> Json {
    return {{"kernel", each.run->kernel->id},
            {"workers", value(each.workers)},
            {"seconds", each.seconds},
            {"efficiency_loss", each.loss}};
  };
  const auto resource = [](const analysis::Resource& each) -> Json {
    return {{"name", each.name},
            {"significance", each.significance},
            {"counters", list(each.counters, [](const auto& counter) -> Json {
               return {{"name", counter.first}, {"weight", counter.second}};
             })}};
  };
  return {{"kernel", scaling.kernel->name},
          {"line", value(scaling.kernel->line)},
          {"parameters", scaling.fixed},
          {"runs", list(scaling.points, point)},
          {"resources", list(scaling.resources, resource)},
          {"why_none", scaling.why_none.empty() ? Json() : Json(scaling.why_none)}};
}

}  // namespace

std::vector<double> device_counts(const Saturation& curve) {
  std::vector<double> counts;
  // Below the smallest size, the model holds only if it knows the cost of a launch.
  const double most = curve.fit.launch_seconds ? 16 * curve.most_useful_devices().value_or(4)
                                               : curve.runs.back().bytes / curve.runs.front().bytes;
  for (int power = 1; power <= 20 && 1 << power <= most; ++power) counts.push_back(1 << power);
  return counts;
}

std::vector<std::pair<std::string, std::string>> fit_figures(const Saturation& curve) {
  const analysis::SizeFit& fit = curve.fit;
  std::vector<std::pair<std::string, std::string>> lines;
  if (fit.launch_seconds)
    lines.emplace_back("launch cost", with_interval(*fit.launch_seconds, format_seconds));
  for (std::size_t step = 0; step < fit.capacities.size(); ++step) {
    lines.emplace_back("cache step",
                       fmt::format("{}, to {}", with_interval(fit.capacities[step], format_bytes),
                                   bandwidth(fit.model.bandwidths[step + 1])));
  }
  lines.emplace_back("peak", bandwidth(fit.peak_throughput));
  lines.emplace_back(curve.is_core_bound ? "plateau" : "DRAM plateau",
                     fit.dram_bandwidth ? with_interval(*fit.dram_bandwidth, bandwidth)
                                        : "not saturated: add larger sizes");
  if (fit.saturation_bytes)
    lines.emplace_back("saturation size", with_interval(*fit.saturation_bytes, format_bytes));
  return lines;
}

std::string step_size(const Estimate& capacity) {
  return capacity.low == 0 ? "below " + format_bytes(capacity.high) : format_bytes(capacity.value);
}

std::string curve_label(const Kernel& kernel, const analysis::Parameters& fixed) {
  return label({.kind = kernel.kind,
                .name = kernel.name,
                .line = kernel.line,
                .caller = kernel.caller,
                .instance = kernel.instance},
               40) +
         (fixed.empty() ? "" : ", " + fitted(analysis::text_of(fixed), 40));
}

std::string sizes_text(const Profile& profile, const Findings& findings,
                       const TextOptions& options) {
  std::string text;
  const std::vector<Saturation> curves = saturations_of(profile, series_of(profile, findings));
  for (std::size_t shown = 0; const Saturation& curve : curves) {
    text += fmt::format("\n{} against size\n{}",
                        bold(curve_label(*curve.kernel, curve.fixed), options.colour),
                        fit_lines(curve, !profile.run.passes.empty() || !profile.imports.empty()));
    if (!options.all_rows && (shown++ > 0 || curves.size() >= curves_on_a_screen)) continue;
    Grid grid{"", {"     size", "GB/s", "regime", "best shape"}};
    const std::size_t step = options.all_rows ? 1 : 1 + curve.runs.size() / (2 * sizes_on_a_screen);
    for (std::size_t at = (curve.runs.size() - 1) % step; at < curve.runs.size(); at += step) {
      const analysis::SizedRun& run = curve.runs[at];
      grid.rows.push_back(
          {format_bytes(run.bytes), rounded(run.bytes / run.seconds / 1e9), run.regime, run.shape});
    }
    if (curve.runs.back().shape.empty()) grid.columns.pop_back();
    text += grid_text(grid, options.colour);
  }
  return text;
}

std::string scaling_text(const Profile& profile, const Findings& findings,
                         const TextOptions& options) {
  std::string text;
  // The points of one kernel are never cut, as its best may be the last.
  const Kernel* last = nullptr;
  for (std::size_t shown = 0;
       const Scaling& scaling : scalings_of(series_of(profile, findings), options.groups)) {
    const bool is_next_kernel = std::exchange(last, scaling.kernel) != scaling.kernel;
    if (shown++ >= 2 * curves_on_a_screen && is_next_kernel && !options.all_rows)
      return text + "\nThere are more; --all shows them.\n";
    std::vector<std::string> losses;
    for (const Scaling::Point& point : std::span(scaling.points).subspan(1))
      losses.push_back(fmt::format("{:.0f}% on {}", 100 * point.loss, point.workers));
    text += fmt::format("\n{} against workers\n",
                        bold(curve_label(*scaling.kernel, scaling.fixed), options.colour)) +
            wrapped("  Efficiency lost:", listed(losses, losses.size()), 4);
    Grid grid{"", {"  significance", "resource", "counters"}};
    for (const analysis::Resource& resource : scaling.resources) {
      std::vector<std::string> names;
      names.reserve(resource.counters.size());
      for (const auto& [name, weight] : resource.counters) names.push_back(name);
      if (options.all_rows || resource.significance >= 0.005)
        grid.rows.push_back(
            {fmt::format("{:.2f}", resource.significance), resource.name, listed(names, 3)});
    }
    text +=
        scaling.why_none.empty()
            ? grid_text(grid, options.colour) + "  This is correlation, and not proof of a cause.\n"
            : fmt::format("  No resource is named: {}.\n", scaling.why_none);
  }
  return text;
}

std::string points_text(const Findings& findings, const TextOptions& options) {
  Grid grid{"", {"point", "time", "GFLOP/s", "bound", "longest kernel"}};
  for (const analysis::Judged& whole : findings.kernels) {
    if (whole.kernel->name != analysis::whole_program) continue;
    const auto row =
        std::ranges::find(findings.rows, whole.kernel->parameters,
                          [](const analysis::Judged& each) { return each.kernel->parameters; });
    if (row == findings.rows.end()) continue;
    grid.rows.push_back({analysis::text_of(whole.kernel->parameters),
                         format_seconds(whole.work.seconds.value_or(0)),
                         whole.flop_rate() ? Datum(rounded(*whole.flop_rate() / 1e9)) : Datum(),
                         datum(row->verdict.bound_name()), curve_label(*row->kernel, {})});
  }
  return grid.rows.empty() ? "" : "\n" + grid_text(grid, options.colour);
}

void add_sweep(const Profile& profile, const Findings& findings,
               const analysis::ResourceGroups& groups, Json& root) {
  const std::vector<analysis::Series> series = series_of(profile, findings);
  root["saturation"] = list(saturations_of(profile, series), saturation_json);
  root["scaling"] = list(scalings_of(series, groups), scaling_json);
}

Grid sizes_grid(const Profile& profile, const Findings& findings) {
  Grid grid{"",
            {"kernel", "parameters", "bytes", "seconds", "fitted_seconds", "regime", "best_shape"}};
  for (const Saturation& curve : saturations_of(profile, series_of(profile, findings))) {
    for (const analysis::SizedRun& run : curve.runs)
      grid.rows.push_back({curve.kernel->name, analysis::text_of(curve.fixed), run.bytes,
                           run.seconds, curve.fit.model.seconds(run.bytes), run.regime, run.shape});
  }
  return grid;
}

Grid resources_grid(const Profile& profile, const Findings& findings,
                    const analysis::ResourceGroups& groups) {
  Grid grid{"Resources that go with lost scaling",
            {"kernel", "parameters", "efficiency_loss", "resource", "significance"}};
  for (const Scaling& scaling : scalings_of(series_of(profile, findings), groups)) {
    const std::vector<Datum> start{scaling.kernel->name, analysis::text_of(scaling.fixed),
                                   scaling.points.back().loss};
    for (const analysis::Resource& resource : scaling.resources)
      grid.rows.push_back({start[0], start[1], start[2], resource.name, resource.significance});
    if (scaling.resources.empty()) grid.rows.push_back({start[0], start[1], start[2], {}, {}});
  }
  return grid;
}

}  // namespace rafter::report
