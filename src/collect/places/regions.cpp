#include "collect/places/regions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace rafter::collect {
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

std::vector<Warning> Regions::warnings() const {
  std::vector<Warning> all;
  if (!faults_.empty()) {
    all.push_back(
        {"unbalanced-markers", fmt::format("Region markers do not balance: {}. Each thread must "
                                           "end its regions, innermost first.",
                                           fmt::join(faults_, "; "))});
  }
  if (overflowed_) {
    all.push_back({"too-many-regions",
                   "Some regions are part of their parents: there is room for 1023, "
                   "nested 64 deep. Use fewer names."});
  }
  return all;
}

}  // namespace rafter::collect
