#include "attribute/assembly.h"

#include <fmt/format.h>
#include "attribute/code/callers.h"
#include "attribute/code/missing_names.h"
#include "attribute/code/named_lines.h"
#include "attribute/code/pieces.h"
#include "attribute/counter_rows.h"
#include "attribute/naming/rows.h"
#include "attribute/objects/fixed_places.h"
#include "attribute/objects/object_rows.h"
#include "attribute/python/array_names.h"
#include "attribute/python/line_rows.h"
#include "attribute/ranks/shares.h"
#include "attribute/region_rows.h"
#include "attribute/unknown_counts.h"
#include "attribute/window_rows.h"

namespace rafter::attribute {
namespace {

Run run_of(const collect::Observations& seen, const Pass& pass, const launch::Options& options) {
  const launch::Ending& ending = seen.ending;
  Run run{.command = options.command,
          .exit_status = ending.has_status ? std::optional(ending.status) : std::nullopt,
          .signal = ending.signal,
          .complete = !ending.signal,
          .passes = {pass},
          .threads = seen.times ? std::optional(seen.times->threads) : std::nullopt,
          .footprint_bytes = 1024.0 * static_cast<double>(ending.usage.ru_maxrss)};
  if (ending.kept_from) {
    run.window_start = ending.age + *ending.kept_from - ending.start;
    run.window_end = ending.age + ending.end - ending.start;
  }
  return run;
}

Attribution rows_of(collect::Observations& seen, const launch::Options& options) {
  // Code that a counter saw needs a row, though no tick saw it.
  if (seen.counters && seen.times) {
    for (const auto& [address, counts] : seen.counters->by_address) seen.times->by_address[address];
  }
  // Lines of Python get rows of their own, so these are only for the callers and the objects.
  if (seen.python) {
    for (auto& [address, counted] : seen.counts->by_address)
      counted.detail = std::max(counted.detail, collect::Detail::function);
  }
  Attribution attribution = attribute_code(
      seen.registry.catalog, seen.times, seen.counts,
      {options.keep_source, options.placement || seen.registry.ranks.surrounds_launcher()});
  if (seen.uncounted) forget_incomplete(*seen.uncounted, attribution);
  if (seen.counts) forget_uncounted(attribution);
  divide_among_ranks(seen.times, seen.counts, attribution);
  return attribution;
}

// Among hundreds of threads some are never sampled, but all are counted.
void count_busy_threads(Profile& profile) {
  constexpr double least_share = 0.01;
  for (const Kernel& kernel : profile.kernels) {
    if (kernel.self.instructions > least_share * profile.total.instructions.value_or(0))
      profile.run.threads = std::max(profile.run.threads, kernel.threads);
  }
}

std::map<collect::PathId, int> launch_paths(const collect::GpuActivity& activity) {
  std::map<collect::PathId, int> paths;
  for (const auto& [uuid, device] : activity.devices) {
    for (const auto& [name, kernel] : device.kernels) {
      for (const auto& [path, seconds] : kernel.seconds_by_path) paths[path];
    }
  }
  return paths;
}

void warn_of_gaps(const launch::Options& options, bool is_timed, Profile& profile) {
  if (options.region && profile.kernels.empty()) {
    profile.warnings.push_back(
        {"nothing-selected",
         fmt::format("The profile is empty: no region or function called '{}' ran. Check the name, "
                     "and that the function is not inlined.",
                     *options.region)});
  } else if (!is_timed && profile.run.passes.front().kind == PassKind::time) {
    profile.warnings.push_back({"not-timed",
                                "Times are unknown: perf events are refused here, and the timer "
                                "sampler cannot enter this program. See 'rafter doctor'."});
  } else if (is_timed && profile.total.samples < 50) {
    profile.warnings.push_back(
        {"few-samples", fmt::format("Times rest on only {} samples. Record a longer run.",
                                    *profile.total.samples)});
  }
}

}  // namespace

Profile profile_of(collect::Observations seen, const Pass& pass, const launch::Options& options,
                   Profile machine, const GpuRoofs& gpu_roofs) {
  collect::Registry& registry = seen.registry;
  Profile profile = std::move(machine);
  profile.run = run_of(seen, pass, options);
  Attribution attribution = rows_of(seen, options);
  std::map<collect::PathId, int> launch_nodes = launch_paths(seen.gpu);
  registry.paths.adopt_early_workers();
  profile.callers =
      caller_tree(registry, seen.counts ? &*seen.counts : nullptr, attribution, launch_nodes);
  profile.kernels = std::move(attribution.kernels);
  profile.total = attribution.total;
  count_busy_threads(profile);
  if (seen.counts && seen.objects) {
    add_fixed_places(*seen.counts, registry.catalog, *seen.objects);
    name_python_arrays(seen);
    add_objects(*seen.objects, *seen.counts, attribution, registry, profile);
  }
  std::vector<int> place_rows;
  if (seen.python) {
    place_rows = regroup_by_python_line(seen, {options.keep_source}, attribution, profile);
    forget_uncounted(attribution);
    profile.kernels = std::move(attribution.kernels);
  }
  if (options.pass || options.twice) {
    add_pieces(registry.catalog, attribution, seen.times, seen.pace, profile);
    profile.job.may_read_clock = seen.reads_clock;
    profile.job.has_timed_regions = seen.times && seen.times->knows_regions;
  }
  registry.ranks.describe(seen.times, profile);
  warn_of_gaps(options, seen.times.has_value(), profile);
  for (const auto& warnings : {registry.warnings, attribution.warnings, registry.regions.warnings(),
                               seen.measured.warnings}) {
    for (const Warning& warning : warnings) add_warning(profile.warnings, warning);
  }
  if (seen.refusal) profile.warnings.push_back(*seen.refusal);
  const auto region_rows = add_regions(seen, profile);
  add_windows(seen.windows, attribution.addresses, region_rows, place_rows, profile);
  if (seen.counters && seen.times)
    add_counters(*seen.counters, attribution.addresses, *seen.times, region_rows, registry.catalog,
                 profile);
  add_gpus(seen, gpu_roofs, launch_nodes, options, profile);
  if (!options.pass && !options.twice) name_rows(profile);
  warn_of_missing_names(registry.catalog, profile);
  if (options.keep_source) add_named_lines(profile);
  return profile;
}

}  // namespace rafter::attribute
