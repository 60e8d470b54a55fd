// Gathers a translated pass's counts from the arena, for the selected regions and stretch of time.
#pragma once

#include <map>

#include "record/counting/arena.h"
#include "record/objects/object_tally.h"
#include "record/ranks/ranks.h"
#include "record/regions.h"
#include "record/timeline/window_ledger.h"

namespace rafter::record {

class Harvest {
 public:
  Harvest(Arena& arena, Regions& regions, Ranks& ranks, const wire::RegionTable& table,
          std::vector<Level> simulated_levels, WindowLedger* windows);

  void take_finished();
  // Forgets everything up to now.
  void restart();
  // Takes all that there is now, and nothing after it.
  void stop();

  const Tally& tally() const { return tally_; }
  ObjectTally& objects() { return objects_; }
  std::map<int, RegionCounts> by_region() const;

 private:
  struct RegionTally {
    Tally tally;
    double entries = 0;
    int threads = 0;
  };

  Arena::Reader reader(int sign);

  Arena& arena_;
  Regions& regions_;
  Ranks& ranks_;
  const wire::RegionTable& table_;
  std::vector<Level> levels_;
  bool stopped_ = false;
  Tally tally_;
  ObjectTally objects_;
  WindowLedger* windows_;  // null without a timeline
  std::map<int, RegionTally> by_region_;
  std::vector<std::pair<const wire::Bank*, Tally*>> banks_;  // of the process being read
};

}  // namespace rafter::record
