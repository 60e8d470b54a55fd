#include "collect/harvest.h"

#include "collect/bursts/traffic.h"
#include "collect/counting/folding.h"

namespace rafter::collect {

Harvest::Harvest(Arena& arena, Regions& regions, Ranks& ranks, const wire::RegionTable& table,
                 WindowLedger* windows)
    : arena_(arena),
      regions_(regions),
      ranks_(ranks),
      table_(table),
      levels_(levels_beyond_l1.begin(), arena.head().settings.tracing == wire::Tracing::never
                                            ? levels_beyond_l1.begin()
                                            : levels_beyond_l1.end()),
      has_bursts_(arena.head().settings.tracing == wire::Tracing::in_bursts),
      tally_(levels_),
      windows_(windows) {}

bool Harvest::begin_process(const wire::ProcessRecord& process,
                            std::span<const wire::Bank* const> banks, int sign) {
  const std::optional<int> rank = ranks_.of_role(process.role);
  if (!rank || process.stretch != stretch_) return false;
  banks_.clear();
  const bool goes_on =
      process.id == std::exchange(renewed_process_, process.is_continued ? process.id.load() : 0);
  if (!goes_on) tally_.begin_process(*rank);
  bursts_.begin_process();
  calls_.begin_process();
  for (auto& [id, region] : by_region_) region.bursts.begin_process();
  for (const wire::Bank* bank : banks) {
    const Regions::Place place = regions_.place(table_, bank->region);
    if (!place.selected) continue;
    banks_.emplace_back(bank, nullptr);
    objects_.add_bank(*bank);
    calls_.add_bank(*bank);
    bursts_.add_bank(*bank);
    if (windows_ != nullptr && sign > 0) windows_->add_bank(*bank, place.region);
    if (place.region == 0) continue;
    RegionTally& region =
        by_region_.try_emplace(place.region, RegionTally{Tally(levels_)}).first->second;
    region.entries += sign * static_cast<double>(bank->counters[wire::entries_counter]);
    region.threads += sign > 0 && !process.is_continued ? 1 : 0;
    region.tally.begin_process(*rank);
    region.bursts.add_bank(*bank);
    banks_.back().second = &region;
  }
  return true;
}

void Harvest::add_entry(const LoggedBlock& block, int sign) {
  objects_.add_entry(block);
  if (block.entry.kind == wire::EntryKind::global ||
      block.entry.kind == wire::EntryKind::small_blocks)
    return;
  if (block.entry.kind == wire::EntryKind::call_target)
    return tally_.add_call_target({block.module, block.entry.offset});
  for (const auto& [bank, region] : banks_) {
    if (bank->count(block.entry.counter) == 0) continue;
    tally_.add(block, *bank, sign);
    calls_.add(block, *bank, sign);
    if (has_bursts_) bursts_.add(block, *bank, sign);
    if (region == nullptr) continue;
    region->tally.add(block, *bank, sign);
    if (has_bursts_) region->bursts.add(block, *bank, sign);
  }
  if (windows_ != nullptr && sign > 0) windows_->add_entry(block, tally_);
}

Arena::Reader Harvest::reader(int sign) {
  const auto on_process = [this, sign](const auto& process, auto banks) {
    return begin_process(process, banks, sign);
  };
  const auto on_entry = [this, sign](const LoggedBlock& block) { add_entry(block, sign); };
  const auto on_end = [this] {
    objects_.end_process();
    if (windows_ != nullptr) windows_->end_process(bursts());
  };
  return {on_process, on_entry, on_end};
}

void Harvest::take_finished() { arena_.read_finished(reader(1)); }

void Harvest::restart(std::uint32_t stretch) {
  stretch_ = stretch;
  tally_ = Tally(levels_);
  bursts_ = {};
  objects_ = {};
  calls_ = {};
  by_region_.clear();
  if (windows_ != nullptr) windows_->restart();
}

void Harvest::stop() {
  arena_.read_rest(reader(1));
  bursts_.finish();
}

std::map<int, RegionCounts> Harvest::by_region() const {
  std::map<int, RegionCounts> counts;
  for (const auto& [id, region] : by_region_) {
    counts[id] = {sum_of(region.tally), region.entries, region.threads};
    if (has_bursts_) estimate_traffic(region.bursts, counts[id].counts, &bursts_);
  }
  return counts;
}

}  // namespace rafter::collect
