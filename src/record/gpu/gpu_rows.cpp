#include "record/gpu/gpu_rows.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "mangling/demangle.h"
#include "record/objects/naming.h"
#include "sass/blame.h"

namespace rafter::record {
namespace {

constexpr double most_even_spread = 0.25;

bool is_uneven(const LaunchGroup& group) {
  const double mean = *group.launches.seconds / group.launches.count;
  return std::sqrt(std::max(0.0, group.squares / group.launches.count - mean * mean)) >
         most_even_spread * mean;
}

class Rows {
 public:
  Rows(const GpuFacts& facts, Session& session, Profile& profile)
      : facts_(facts),
        session_(session),
        profile_(profile),
        device_(static_cast<int>(profile.devices.size()) - 1),
        regions_(facts.regions.size()) {}

  void add() {
    for (const auto& [name, seen] : facts_.device.kernels) add_kernel(name, seen);
    const int first = static_cast<int>(profile_.kernels.size()) + 1;
    for (std::size_t index = 0; index < regions_.size(); ++index) {
      const GpuRegion& region = facts_.regions[index];
      profile_.kernels.push_back(
          {.id = first + static_cast<int>(index),
           .parent = region.parent < 0 ? std::nullopt : std::optional(first + region.parent),
           .kind = KernelKind::region,
           .name = region.name,
           .device = device_,
           .calls = region.calls,
           .self = regions_[index]});
    }
    if (!by_time_.empty()) {
      session_.warn(
          {"uneven-launches", fmt::format("The launches of {} differ in length or have too many "
                                          "shapes, so their counts are scaled up by time.",
                                          listed(by_time_, 2))});
    }
  }

 private:
  Work timed(double seconds) const {
    return {.seconds = seconds,
            .joules = facts_.watts ? std::optional(*facts_.watts * seconds) : std::nullopt,
            .method = {.seconds = Method::counted}};
  }

  std::vector<const import::Entry*> entries_of(const std::string& name) const {
    std::vector<const import::Entry*> entries;
    for (const import::Entry& entry : facts_.measured.entries) {
      if (entry.name == name && entry.calls > 0 && entry.figures.contains("seconds") &&
          !entry.launches.empty())
        entries.push_back(&entry);
    }
    return entries;
  }

  // A shape that was not measured works at the pace of the longest one that was.
  Work counts_of(const LaunchGroup& group, const std::vector<const import::Entry*>& entries,
                 const std::string& name) {
    if (entries.empty()) return {};
    const auto same = std::ranges::find_if(entries, [&](const import::Entry* entry) {
      return entry->launches[0].grid == group.launches.grid &&
             entry->launches[0].block == group.launches.block;
    });
    const import::Entry& entry =
        same != entries.end() ? **same
                              : *std::ranges::max(entries, {}, [](const import::Entry* each) {
                                  return each->figures.at("seconds").value;
                                });
    const Work measured = counters::work_of(entry.figures, Method::counter);
    if (same != entries.end() && !is_uneven(group))
      return scaled_counts(measured, group.launches.count / *entry.calls);
    if (by_time_.empty() || by_time_.back() != name) by_time_.push_back(name);
    return scaled_counts(measured, *group.launches.seconds / std::max(*measured.seconds, 1e-9));
  }

  void add_kernel(const std::string& mangled, const GpuKernel& seen) {
    Kernel kernel{.id = static_cast<int>(profile_.kernels.size()) + 1,
                  .kind = KernelKind::gpu,
                  .name = mangling::demangle(mangled),
                  .device = device_,
                  .calls = 0};
    const std::vector<const import::Entry*> entries = entries_of(mangled);
    for (const auto& [shape, group] : seen.groups) {
      const Work counts =
          counts_of(group, entries, kernel.name.substr(0, kernel.name.find_first_of("(<")));
      kernel.self += counts;
      kernel.self += timed(*group.launches.seconds);
      *kernel.calls += group.launches.count;
      if (group.sample != 0) kernel.launches.push_back(group.launches);
      if (group.sample == 0) kernel.evidence.counters["bytes"] += group.bytes;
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
    if (!entries.empty()) add_measured(entries, seen, kernel);
    const PathId busiest = std::ranges::max_element(seen.seconds_by_path, {}, [](const auto& path) {
                             return path.second;
                           })->first;
    if (const int node = facts_.launch_nodes.at(busiest); node != 0 && !kernel.file)
      std::tie(kernel.file, kernel.line) =
          std::pair(profile_.callers[node - 1].file, profile_.callers[node - 1].line);
    for (const auto& [path, seconds] : seen.seconds_by_path) {
      const int node = facts_.launch_nodes.at(path);
      sass::add_device_paths(
          explanation != nullptr ? explanation->paths : std::vector<sass::Explanation::Path>(),
          kernel, seconds, node != 0 ? std::optional(node) : std::nullopt, profile_.callers);
    }
    profile_.kernels.push_back(std::move(kernel));
  }

  void add_measured(const std::vector<const import::Entry*>& entries, const GpuKernel& seen,
                    Kernel& kernel) {
    double launches = 0;
    double instructions = 0;
    for (const import::Entry* entry : entries) {
      launches += *entry->calls;
      instructions +=
          entry->figures.contains("instructions") ? entry->figures.at("instructions").value : 0;
    }
    const import::Entry& longest = *std::ranges::max(
        entries, {}, [](const import::Entry* each) { return each->figures.at("seconds").value; });
    Evidence evidence = counters::evidence_of(longest.figures, longest.counts);
    std::erase_if(evidence.counters,
                  [](const auto& counter) { return counter.first.ends_with(".sum"); });
    kernel.evidence.counters.merge(evidence.counters);
    kernel.evidence.origins = std::move(evidence.origins);
    std::erase_if(kernel.evidence.origins,
                  [](const Origin& origin) { return origin.figure == "seconds"; });
    if (launches != *kernel.calls) {
      kernel.self.method.flops = Method::sampled;
      for (auto& [level, method] : kernel.self.method.bytes) method = Method::sampled;
    }
    if (!longest.explanation) return;
    const std::size_t first = profile_.objects.size();
    sass::add_explanation(*longest.explanation,
                          instructions > 0 ? kernel.self.instructions.value_or(0) / instructions
                                           : *kernel.calls / launches,
                          kernel, profile_);
    for (std::size_t index = 0; const auto& [variable, use] : longest.explanation->variables) {
      DataObject& object = profile_.objects[first + index++];
      const auto block = seen.arguments.find(variable.parameter_offset.value_or(-1));
      if (block == seen.arguments.end()) continue;
      const DataObject host = namer_({ObjectKind::heap, block->second.path});
      std::tie(object.host_name, object.size_bytes, object.file, object.line) =
          std::tuple(host.name, block->second.bytes, host.file, host.line);
    }
    if (facts_.keep_source) return;
    kernel.assembly.clear();
    for (SourceLine& line : kernel.source) line.text.reset();
  }

  const GpuFacts& facts_;
  Session& session_;
  Profile& profile_;
  int device_;
  std::vector<Work> regions_;
  std::vector<std::string> by_time_;
  Namer namer_{session_.catalog, session_.paths, {}};
};

}  // namespace

void add_gpu_rows(const GpuFacts& facts, Session& session, Profile& profile) {
  Rows(facts, session, profile).add();
}

}  // namespace rafter::record
