#include "record/counting/harvest.h"

#include "record/attribution/folding.h"

namespace rafter::record {

Harvest::Harvest(Arena& arena, Regions& regions, Ranks& ranks, const wire::RegionTable& table,
                 std::vector<Level> simulated_levels, WindowLedger* windows)
    : arena_(arena),
      regions_(regions),
      ranks_(ranks),
      table_(table),
      levels_(std::move(simulated_levels)),
      tally_(levels_),
      windows_(windows) {}

Arena::Reader Harvest::reader(int sign) {
  const auto on_process = [this, sign](int role, std::span<const wire::Bank* const> banks) {
    const std::optional<int> rank = ranks_.of_role(role);
    if (!rank) return false;
    banks_.clear();
    tally_.begin_process(*rank);
    for (const wire::Bank* bank : banks) {
      const Regions::Place place = regions_.place(table_, bank->region);
      if (stopped_ || !place.selected) continue;
      banks_.emplace_back(bank, nullptr);
      objects_.add_bank(*bank);
      if (windows_ != nullptr && sign > 0) windows_->add_bank(*bank);
      if (place.region == 0) continue;
      RegionTally& region =
          by_region_.try_emplace(place.region, RegionTally{Tally(levels_)}).first->second;
      region.entries += sign * static_cast<double>(bank->counters[wire::entries_counter]);
      region.threads += sign > 0 ? 1 : 0;
      banks_.back().second = &region.tally;
      region.tally.begin_process(*rank);
    }
    return true;
  };
  const auto on_entry = [this, sign](const LoggedBlock& block) {
    objects_.add_entry(block);
    if (block.entry.kind == wire::EntryKind::global ||
        block.entry.kind == wire::EntryKind::small_blocks)
      return;
    if (block.entry.kind == wire::EntryKind::call_target)
      return tally_.add_call_target({block.module, block.entry.offset});
    for (const auto& [bank, region] : banks_) {
      tally_.add(block, *bank, sign);
      if (region != nullptr) region->add(block, *bank, sign);
    }
    if (windows_ != nullptr && sign > 0) windows_->add_entry(block, tally_);
  };
  const auto on_end = [this] {
    objects_.end_process();
    if (windows_ != nullptr) windows_->end_process();
  };
  return {on_process, on_entry, on_end};
}

void Harvest::take_finished() { arena_.read_finished(reader(1)); }

void Harvest::restart() {
  tally_ = Tally(levels_);
  by_region_.clear();
  if (windows_ != nullptr) windows_->restart();
  arena_.read_rest(reader(-1));
}

void Harvest::stop() {
  if (!stopped_) arena_.read_rest(reader(1));
  stopped_ = true;
}

std::map<int, RegionCounts> Harvest::by_region() const {
  std::map<int, RegionCounts> counts;
  for (const auto& [id, region] : by_region_)
    counts[id] = {sum_of(region.tally), region.entries, region.threads};
  return counts;
}

}  // namespace rafter::record
