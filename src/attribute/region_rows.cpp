#include "attribute/region_rows.h"

#include "collect/facts/spinning.h"

namespace rafter::attribute {

std::vector<std::optional<int>> add_regions(const collect::Observations& seen, Profile& profile) {
  const auto& times = seen.times;
  const auto& regions = seen.registry.regions.all();
  symbols::Catalog& catalog = seen.registry.catalog;
  const bool are_timed = times && times->knows_regions;
  std::vector<std::optional<int>> rows(regions.size());
  for (int id = 1; id < std::ssize(regions); ++id) {
    const bool has_time = are_timed && times->by_region.contains(id);
    const auto counted = seen.by_region.find(id);
    if (!has_time && counted == seen.by_region.end() &&
        (seen.counts || (seen.registry.regions.only() && !regions[id].selected)))
      continue;
    rows[id] = static_cast<int>(profile.kernels.size()) + 1;
    Kernel& kernel = profile.kernels.emplace_back(Kernel{.id = *rows[id],
                                                         .parent = rows[regions[id].parent],
                                                         .kind = KernelKind::region,
                                                         .name = regions[id].name});
    if (counted != seen.by_region.end()) {
      kernel.self = collect::work_of(catalog, counted->second.counts);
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
    if (are_timed)
      collect::add_to(kernel.self, has_time ? times->by_region.at(id) : collect::AddressTime());
  }
  return rows;
}

}  // namespace rafter::attribute
