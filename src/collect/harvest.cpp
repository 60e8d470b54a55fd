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
                            std::span<const wire::Bank* const> banks) {
  const std::optional<int> rank = ranks_.of_role(process.role);
  if (!rank || process.stretch != stretch_) return false;
  banks_.assign(UsedPages::in_bank, {});
  // All that has been read so far ran in no place.
  if (by_place_.empty() && std::ranges::any_of(banks, &wire::Bank::place))
    by_place_.try_emplace(0, PlaceTally{tally_, bursts_});
  const bool goes_on =
      process.id == std::exchange(renewed_process_, process.is_continued ? process.id.load() : 0);
  if (!goes_on) tally_.begin_process(*rank);
  bursts_.begin_process();
  calls_.begin_process();
  for (auto& [id, region] : by_region_) region.bursts.begin_process();
  std::set<int> begun;
  for (const wire::Bank* bank : banks) {
    const Regions::Place place = regions_.place(table_, bank->region);
    if (!place.selected) continue;
    objects_.add_bank(*bank);
    calls_.add_bank(*bank);
    bursts_.add_bank(*bank);
    const UsedPages used = arena_.used_pages(*bank);
    if (windows_ != nullptr) windows_->add_bank(*bank, place.region, used);
    Reading reading{bank};
    if (const auto id = static_cast<int>(bank->place); !by_place_.empty()) {
      reading.place = &by_place_.try_emplace(id, PlaceTally{Tally(levels_)}).first->second;
      if (begun.insert(id).second) {
        if (!goes_on) reading.place->tally.begin_process(*rank);
        reading.place->bursts.begin_process();
      }
      reading.place->bursts.add_bank(*bank);
    }
    if (place.region != 0) {
      RegionTally& region =
          by_region_.try_emplace(place.region, RegionTally{Tally(levels_)}).first->second;
      region.entries += static_cast<double>(bank->counters[wire::entries_counter]);
      region.threads += !process.is_continued && bank->place == 0 ? 1 : 0;
      region.tally.begin_process(*rank);
      region.bursts.add_bank(*bank);
      reading.region = &region;
    }
    for (std::size_t page = 0; page < banks_.size(); ++page) {
      if (used.pages[page]) banks_[page].push_back(reading);
    }
  }
  return true;
}

void Harvest::add_entry(const LoggedBlock& block) {
  objects_.add_entry(block);
  if (block.entry.kind == wire::EntryKind::global ||
      block.entry.kind == wire::EntryKind::small_blocks)
    return;
  if (block.entry.kind == wire::EntryKind::call_target)
    return tally_.add_call_target({block.module, block.entry.offset});
  if (block.entry.counter >= wire::most_counters) return;
  bool has_run = false;
  std::optional<SlightWork> slight;
  for (const auto& [bank, region, place] : banks_[block.entry.counter / UsedPages::per_page]) {
    const std::uint64_t executions = bank->count(block.entry.counter);
    if (executions == 0) continue;
    if (!std::exchange(has_run, true) && place != nullptr) slight = SlightWork::of(block, tally_);
    const auto count_in = [&, own = bank](Tally& tally, BurstFindings& bursts) {
      tally.add(block, *own);
      if (has_bursts_) bursts.add(block, *own);
    };
    count_in(tally_, bursts_);
    calls_.add(block, *bank);
    if (region != nullptr) count_in(region->tally, region->bursts);
    if (slight && bank->place != 0 && executions <= SlightWork::most_executions) {
      place->slight.add(*slight, static_cast<double>(executions));
    } else if (place != nullptr) {
      count_in(place->tally, place->bursts);
    }
  }
  if (has_run && windows_ != nullptr) windows_->add_entry(block, tally_);
}

Arena::Reader Harvest::reader() {
  const auto on_process = [this](const auto& process, auto banks) {
    return begin_process(process, banks);
  };
  const auto on_entry = [this](const LoggedBlock& block) { add_entry(block); };
  const auto on_end = [this] {
    objects_.end_process();
    if (windows_ != nullptr) windows_->end_process(bursts());
  };
  return {on_process, on_entry, on_end};
}

void Harvest::take_finished() { arena_.read_finished(reader()); }

void Harvest::restart(std::uint32_t stretch) {
  stretch_ = stretch;
  tally_ = Tally(levels_);
  bursts_ = {};
  objects_ = {};
  calls_ = {};
  by_region_.clear();
  by_place_.clear();
  if (windows_ != nullptr) windows_->restart();
}

void Harvest::stop() {
  arena_.read_rest(reader());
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
