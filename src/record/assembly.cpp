#include "record/assembly.h"

#include <fmt/format.h>

#include "record/attribution/callers.h"
#include "record/attribution/pieces.h"
#include "record/objects/fixed_places.h"
#include "record/objects/object_rows.h"
#include "record/refusals.h"
#include "record/timeline/window_rows.h"

namespace rafter::record {
namespace {

void warn_of_gaps(const Options& options, bool is_timed, const Profile& profile, Session& session) {
  if (options.region && profile.kernels.empty()) {
    session.warn(
        {"nothing-selected",
         fmt::format("The profile is empty: no region or function called '{}' ran. Check the "
                     "name, and that the function is not inlined.",
                     *options.region)});
  } else if (!is_timed && profile.run.passes.front().name != "count" &&
             options.pass.value_or("time") == "time") {
    session.warnings.push_back(
        {"not-timed",
         "Times are unknown: perf events are refused here, and the timer sampler "
         "cannot enter this program. See 'rafter doctor'."});
  } else if (is_timed && profile.total.samples < 50) {
    session.warnings.push_back(
        {"few-samples", fmt::format("Times rest on only {} samples. Record a longer run.",
                                    *profile.total.samples)});
  }
}

}  // namespace

Attribution attribute_all(const Options& options, Session& session, Observations& seen) {
  // Code that a counter saw needs a row, though no tick saw it.
  if (seen.counters && seen.times) {
    for (const auto& [address, counts] : seen.counters->facts().by_address)
      seen.times->by_address[address];
  }
  Attribution attribution =
      attribute(session.catalog, seen.times, seen.counts,
                {options.keep_source, options.placement || session.ranks.surrounds_launcher()});
  if (seen.traffic && seen.traffic->uncounted)
    forget_incomplete(*seen.traffic->uncounted, attribution);
  return attribution;
}

void assemble(const Options& options, const GpuRoofs& gpu_roofs, Session& session,
              Observations& seen, Attribution attribution, Profile& profile) {
  auto& [times, counts, by_region, traffic, windows, counters, gpu] = seen;
  divide_among_ranks(times, counts, attribution);
  session.paths.adopt_early_workers();
  profile.callers = caller_tree(session.catalog, session.paths, attribution, gpu.launch_nodes());
  profile.kernels = std::move(attribution.kernels);
  profile.total = attribution.total;
  if (counts && traffic && traffic->objects) {
    add_fixed_places(*counts, session.catalog, *traffic->objects);
    add_objects(*traffic->objects, *counts, attribution, session, profile);
  }
  if (options.pass)
    add_pieces(session.catalog, attribution, times, traffic ? traffic->pace : PaceFacts(), profile);
  session.ranks.describe(times, profile);
  if (const auto file = symbols::ElfFile::open(session.command.path))
    profile.job.program_build = file->build_id();
  add_windows(windows, attribution.addresses, profile);
  if (times) profile.run.threads = times->threads;
  warn_of_gaps(options, times.has_value(), profile, session);
  gpu.add_rows(session, gpu_roofs, options.keep_source, profile);
  for (const auto* warnings : {&session.warnings, &attribution.warnings})
    profile.warnings.insert(profile.warnings.end(), warnings->begin(), warnings->end());
  const auto region_rows =
      session.regions.add_rows(session.catalog, times, counts, by_region, profile);
  if (counters && times) {
    add_counters(counters->facts(), attribution.addresses, *times, region_rows, session.catalog,
                 profile);
  }
}

}  // namespace rafter::record
