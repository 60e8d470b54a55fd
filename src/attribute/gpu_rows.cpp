#include "attribute/gpu_rows.h"

#include <fmt/format.h>

#include <cmath>
#include <span>

#include "attribute/join/launches.h"
#include "attribute/objects/naming.h"
#include "base/error.h"
#include "mangling/demangle.h"
#include "sass/blame.h"
#include "steps/cards.h"
#include "steps/explainer.h"

namespace rafter::attribute {
namespace {

using Measured = std::vector<const sass::MeasuredLaunches*>;

Launches with_spread(const collect::LaunchGroup& group) {
  Launches launches = group.launches;
  const double mean = *launches.seconds / launches.count;
  launches.spread = std::sqrt(std::max(0.0, group.squares / launches.count - mean * mean)) /
                    std::max(mean, 1e-12);
  return launches;
}

// The rows are in the order of the device's kernels. Without a time pass, all is of the only rank.
void add_rank_shares(const std::string& uuid, const collect::GpuDevice& device,
                     std::span<Kernel> rows, Job& job) {
  for (std::size_t index = 0; const auto& [name, seen] : device.kernels) {
    Kernel& kernel = rows[index++];
    const double flops = total_flops(kernel.self).value_or(0);
    for (Rank& rank : job.ranks) {
      const auto own = seen.seconds_by_rank.find(rank.number);
      if (job.ranks.size() > 1 && own == seen.seconds_by_rank.end()) continue;
      const double all = kernel.self.seconds.value_or(0);
      const double seconds = job.ranks.size() > 1 ? own->second : all;
      kernel.ranks[rank.number] = {seconds, all > 0 ? flops * seconds / all : 0};
      if (!rank.gpu && uuid != device.name)
        rank.gpu = fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(uuid)), ""));
    }
  }
}

// Of the profile's last device.
class GpuRows {
 public:
  GpuRows(const collect::Observations& seen, const collect::GpuDevice& gpu,
          const std::map<collect::PathId, int>& launch_nodes, bool keep_source, Profile& profile)
      : seen_(seen),
        gpu_(gpu),
        launch_nodes_(launch_nodes),
        keep_source_(keep_source),
        profile_(profile),
        device_(static_cast<int>(profile.devices.size()) - 1),
        regions_(seen.gpu.regions.size()) {}

  void add() {
    for (const auto& [name, seen] : gpu_.kernels) add_kernel(name, seen);
    const int first = static_cast<int>(profile_.kernels.size()) + 1;
    for (std::size_t index = 0; index < regions_.size(); ++index) {
      const collect::GpuRegion& region = seen_.gpu.regions[index];
      profile_.kernels.push_back(
          {.id = first + static_cast<int>(index),
           .parent = region.parent < 0 ? std::nullopt : std::optional(first + region.parent),
           .kind = KernelKind::region,
           .name = region.name,
           .device = device_,
           .calls = region.calls,
           .self = regions_[index]});
    }
    scaler_.report(profile_);
  }

 private:
  Work timed(double seconds) const {
    return {.seconds = seconds,
            .joules = gpu_.watts ? std::optional(*gpu_.watts * seconds) : std::nullopt,
            .method = {.seconds = Method::counted}};
  }

  void add_kernel(const std::string& mangled, const collect::GpuKernel& seen) {
    Kernel kernel{.id = static_cast<int>(profile_.kernels.size()) + 1,
                  .kind = KernelKind::gpu,
                  .name = mangling::demangle(mangled),
                  .device = device_,
                  .calls = 0};
    Measured entries;
    std::vector<Launches> measured;
    for (const sass::MeasuredLaunches& each : seen_.measured.all) {
      if (each.kernel != mangled) continue;
      entries.push_back(&each);
      measured.push_back(each.launches);
    }
    for (const auto& [shape, group] : seen.groups) {
      const Work counts = scaler_.counts_of(kernel, with_spread(group), measured);
      kernel.self += counts;
      kernel.self += timed(*group.launches.seconds);
      *kernel.calls += group.launches.count;
      if (!group.is_of_copies) kernel.launches.push_back(with_spread(group));
      if (group.is_of_copies) kernel.evidence.counters["bytes"] += group.bytes;
      for (const auto& [region, part] : group.by_region) {
        regions_[region] +=
            scaled_counts(counts, part.second / std::max(*group.launches.seconds, 1e-12));
        regions_[region] += timed(part.second);
      }
    }
    kernel.evidence.counters.insert({{"streams", static_cast<double>(seen.streams.size())},
                                     {"launches_in_graphs", seen.in_graphs}});
    const sass::Explanation* explanation =
        entries.empty() ? nullptr : entries[0]->explanation.get();
    if (!entries.empty()) add_measured(entries, scaler_.finish(kernel, measured), seen, kernel);
    const collect::PathId busiest =
        std::ranges::max_element(seen.seconds_by_path, {}, [](const auto& path) {
          return path.second;
        })->first;
    if (const int node = launch_nodes_.at(busiest); node != 0 && !kernel.file)
      std::tie(kernel.file, kernel.line) =
          std::pair(profile_.callers[node - 1].file, profile_.callers[node - 1].line);
    for (const auto& [path, seconds] : seen.seconds_by_path) {
      const int node = launch_nodes_.at(path);
      sass::add_device_paths(
          explanation != nullptr ? explanation->paths : std::vector<sass::Explanation::Path>(),
          kernel, seconds, node != 0 ? std::optional(node) : std::nullopt, profile_.callers);
    }
    profile_.kernels.push_back(std::move(kernel));
  }

  void add_measured(const Measured& entries, double times, const collect::GpuKernel& seen,
                    Kernel& kernel) {
    const sass::MeasuredLaunches& longest =
        *std::ranges::max(entries, {}, [](const auto* each) { return each->launches.seconds; });
    Evidence evidence = longest.evidence;
    std::erase_if(evidence.counters,
                  [](const auto& counter) { return counter.first.ends_with(".sum"); });
    kernel.evidence.counters.merge(evidence.counters);
    kernel.evidence.origins = std::move(evidence.origins);
    std::erase_if(kernel.evidence.origins,
                  [](const Origin& origin) { return origin.figure == "seconds"; });
    if (!longest.explanation) return;
    const std::size_t first = profile_.objects.size();
    sass::add_explanation(*longest.explanation, times, kernel, profile_);
    for (std::size_t index = 0; const auto& [variable, use] : longest.explanation->variables) {
      DataObject& object = profile_.objects[first + index++];
      const auto block = seen.arguments.find(variable.parameter_offset.value_or(-1));
      if (block == seen.arguments.end()) continue;
      const DataObject host = namer_({ObjectKind::heap, block->second.path});
      std::tie(object.host_name, object.size_bytes, object.file, object.line) =
          std::tuple(host.name, block->second.bytes, host.file, host.line);
    }
    if (keep_source_) return;
    kernel.assembly.clear();
    for (SourceLine& line : kernel.source) line.text.reset();
  }

  const collect::Observations& seen_;
  const collect::GpuDevice& gpu_;
  const std::map<collect::PathId, int>& launch_nodes_;
  bool keep_source_;
  Profile& profile_;
  int device_;
  std::vector<Work> regions_;
  LaunchScaler scaler_;
  Namer namer_{seen_.registry.catalog, seen_.registry.paths, {}};
};

// `ids` has each kernel's, by its device and its mangled name.
void explain_steps(const collect::Observations& seen,
                   const std::map<std::pair<std::string, std::string>, int>& ids,
                   std::size_t most_slices, Profile& profile) {
  if (seen.gpu.processes.empty()) return;
  steps::Catalog catalog;
  try {
    catalog.add_users_table();
  } catch (const Error& error) {
    profile.warnings.push_back(
        {"bad-formulas", fmt::format("Your table of operators was left out: {}.", error.what())});
  }
  steps::Explainer explainer(profile, catalog);
  for (const collect::ProcessTrace& process : seen.gpu.processes) {
    steps::Trace& trace = *process.trace;
    for (std::size_t index = 0; steps::Trace::Row& row : trace.rows)
      row.kernel = ids.at({process.devices[index++], std::string(trace.texts[row.name])});
    explainer.add(trace, seen.ending.start, most_slices / seen.gpu.processes.size() + 1);
  }
}

}  // namespace

void add_gpus(const collect::Observations& seen, const GpuRoofs& roofs,
              const std::map<collect::PathId, int>& launch_nodes, const launch::Options& options,
              Profile& profile) {
  std::map<std::pair<std::string, std::string>, int> ids;
  for (const auto& [uuid, gpu] : seen.gpu.devices) {
    Device& device = profile.devices.emplace_back(roofs(gpu.name));
    if (seen.measured.peaks.contains(gpu.name))
      add_missing_roofs(device, seen.measured.peaks.at(gpu.name));
    steps::add_data_sheet(device, std::nullopt);
    if (gpu.clock_hz) device.clock_hz = gpu.clock_hz;
    const std::size_t first = profile.kernels.size();
    GpuRows(seen, gpu, launch_nodes, options.keep_source, profile).add();
    const std::span rows = std::span(profile.kernels).subspan(first);
    add_rank_shares(uuid, gpu, rows, profile.job);
    for (std::size_t index = 0; const auto& [name, kernel] : gpu.kernels)
      ids[{uuid, name}] = rows[index++].id;
  }
  explain_steps(seen, ids, options.timeline ? 20'000 : 2000, profile);
}

}  // namespace rafter::attribute
