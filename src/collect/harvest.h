// Gathers a translated pass's counts from the arena, for the selected regions and stretch of time.
#pragma once

#include <map>

#include "collect/bursts/findings.h"
#include "collect/counting/arena.h"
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
  // Forgets everything up to now.
  void restart();
  // Takes all that there is now, and nothing after it.
  void stop();

  const Tally& tally() const { return tally_; }
  // Null unless the pass has bursts.
  const BurstFindings* bursts() const { return has_bursts_ ? &bursts_ : nullptr; }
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

  bool begin_process(const wire::ProcessRecord& process, std::span<const wire::Bank* const> banks,
                     int sign);
  void add_entry(const LoggedBlock& block, int sign);
  Arena::Reader reader(int sign);

  Arena& arena_;
  Regions& regions_;
  Ranks& ranks_;
  const wire::RegionTable& table_;
  std::vector<Level> levels_;
  bool has_bursts_;
  bool stopped_ = false;
  int renewed_process_ = 0;  // whose past record was read last
  Tally tally_;
  BurstFindings bursts_;
  ObjectTally objects_;
  WindowLedger* windows_;  // null without a timeline
  std::map<int, RegionTally> by_region_;
  PlaceTallies by_place_;
  // The banks of the process being read, for each page of counters that they use.
  std::vector<std::vector<Reading>> banks_;
};

}  // namespace rafter::collect
