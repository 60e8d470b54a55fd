// Gathers a translated pass's counts from the arena, for the selected regions and stretch of time.
#pragma once

#include <map>

#include "collect/bursts/findings.h"
#include "collect/counting/arena.h"
#include "collect/counting/call_tally.h"
#include "collect/counting/object_tally.h"
#include "collect/places/ranks.h"
#include "collect/places/regions.h"
#include "collect/python/places.h"
#include "collect/timeline/window_ledger.h"

namespace rafter::collect {

class Harvest {
 public:
  Harvest(Arena& arena, Regions& regions, Ranks& ranks, const wire::RegionTable& table,
          WindowLedger* windows);

  void take_finished();
  // Forgets everything, and from now on takes only the records of that stretch of the run.
  void restart(std::uint32_t stretch);
  // Takes all that there is now. Nothing may follow.
  void stop();

  const Tally& tally() const { return tally_; }
  // Null unless the pass has bursts.
  const BurstFindings* bursts() const { return has_bursts_ ? &bursts_ : nullptr; }
  const CallTally& calls() const { return calls_; }
  ObjectTally& objects() { return objects_; }
  std::map<int, RegionCounts> by_region() const;
  // Empty unless it is a Python program.
  PlaceTallies take_places() { return std::move(by_place_); }

 private:
  struct RegionTally {
    Tally tally;
    BurstFindings bursts;
    double entries = 0;
    int threads = 0;
  };

  struct Reading {
    const wire::Bank* bank = nullptr;
    RegionTally* region = nullptr;
    PlaceTally* place = nullptr;
  };

  bool begin_process(const wire::ProcessRecord& process, std::span<const wire::Bank* const> banks);
  void add_entry(const LoggedBlock& block);
  Arena::Reader reader();

  Arena& arena_;
  Regions& regions_;
  Ranks& ranks_;
  const wire::RegionTable& table_;
  std::vector<Level> levels_;
  bool has_bursts_;
  std::uint32_t stretch_ = 0;
  int renewed_process_ = 0;  // whose past record was read last
  Tally tally_;
  BurstFindings bursts_;
  ObjectTally objects_;
  CallTally calls_;
  WindowLedger* windows_;  // null without a timeline
  std::map<int, RegionTally> by_region_;
  PlaceTallies by_place_;
  // The banks of the process being read, for each page of counters that they use.
  std::vector<std::vector<Reading>> banks_;
};

}  // namespace rafter::collect
