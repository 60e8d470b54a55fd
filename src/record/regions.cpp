#include "record/regions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "record/attribution/attribution.h"

namespace rafter::record {
namespace {

std::string name_of(const wire::Region& region) {
  return {region.name.data(), strnlen(region.name.data(), region.name.size())};
}

}  // namespace

Regions::Place Regions::place(const wire::RegionTable& table, wire::Whereabouts whereabouts) {
  int id = 0;
  if (const std::uint32_t index = whereabouts % wire::most_regions; index != 0) {
    const wire::Region& region = table.regions[index];
    const int parent = region.parent < index ? place(table, region.parent).region : 0;
    const std::string name = name_of(region);
    const auto [entry, added] = ids_.try_emplace({parent, name}, regions_.size());
    if (added) regions_.push_back({parent, name, regions_[parent].selected || name == only_});
    id = entry->second;
  }
  return {id, !only_ || regions_[id].selected || whereabouts >= wire::in_function};
}

void Regions::note_faults(const wire::RegionTable& table) {
  overflowed_ = overflowed_ || table.overflowed;
  for (std::uint32_t index = 1; index <= std::min(table.added.load(), wire::most_regions - 1);
       ++index) {
    const wire::Region& region = table.regions[index];
    if (region.left_open)
      faults_.insert(fmt::format("'{}' was begun and not ended", name_of(region)));
    if (region.ended_unopened)
      faults_.insert(fmt::format("'{}' was ended and not begun", name_of(region)));
  }
}

std::vector<std::optional<int>> Regions::add_rows(symbols::Catalog& catalog,
                                                  const std::optional<TimeFacts>& times,
                                                  const std::optional<CountFacts>& counts,
                                                  const std::map<int, RegionCounts>& by_region,
                                                  Profile& profile) const {
  const bool are_timed = times && times->knows_regions;
  const bool are_joinable = std::ranges::none_of(
      profile.warnings, [](const Warning& warning) { return warning.id == "passes-disagree"; });
  std::vector<std::optional<int>> rows(regions_.size());
  for (int id = 1; id < std::ssize(regions_); ++id) {
    const bool has_time = are_timed && times->by_region.contains(id);
    const auto counted = by_region.find(id);
    if (!has_time && counted == by_region.end() && (counts || (only_ && !regions_[id].selected)))
      continue;
    rows[id] = static_cast<int>(profile.kernels.size()) + 1;
    Kernel& kernel = profile.kernels.emplace_back(Kernel{.id = *rows[id],
                                                         .parent = rows[regions_[id].parent],
                                                         .kind = KernelKind::region,
                                                         .name = regions_[id].name,
                                                         .joinable = are_joinable});
    if (counted != by_region.end()) {
      kernel.self = work_of(catalog, counted->second.counts);
      kernel.calls = counted->second.entries;
      kernel.threads = counted->second.threads;
      for (const auto& [address, by_rank] : counted->second.counts.rank_flops) {
        if (catalog[address.module].is_of_mpi()) continue;
        for (const auto& [rank, flops] : by_rank) kernel.ranks[rank].flops += flops;
      }
    }
    if (has_time && times->region_rank_seconds.contains(id)) {
      for (const auto& [rank, seconds] : times->region_rank_seconds.at(id))
        kernel.ranks[rank].seconds = seconds;
    }
    if (are_timed) add_to(kernel.self, has_time ? times->by_region.at(id) : AddressTime());
  }
  if (times && !are_timed && regions_.size() > 1) {
    profile.warnings.push_back(
        {"regions-not-timed",
         "The regions have no times, because the time pass was sampled from outside "
         "the program. Record with --sampler timer, or in the default mode."});
  }
  if (!faults_.empty()) {
    profile.warnings.push_back(
        {"unbalanced-markers", fmt::format("Region markers do not balance: {}. Each thread must "
                                           "end its regions, innermost first.",
                                           fmt::join(faults_, "; "))});
  }
  if (overflowed_) {
    profile.warnings.push_back({"too-many-regions",
                                "Some regions are part of their parents: there is room for 1023, "
                                "nested 64 deep. Use fewer names."});
  }
  return rows;
}

}  // namespace rafter::record
