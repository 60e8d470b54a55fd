// The marked regions of all passes, joined by their names and their parents'.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/profile.h"
#include "record/facts.h"
#include "symbols/catalog.h"
#include "wire/regions.h"

namespace rafter::record {

class Regions {
 public:
  // With `only`, everything outside the region or function of that name is left out.
  explicit Regions(std::optional<std::string> only) : only_(std::move(only)), regions_(1) {}

  struct Place {
    int region = 0;  // 0 outside all
    bool selected = true;
  };
  Place place(const wire::RegionTable& table, wire::Whereabouts whereabouts);
  const std::optional<std::string>& only() const { return only_; }

  // At the end of a pass.
  void note_faults(const wire::RegionTable& table);

  // Appends a row for each region that did anything. Its times are unknown unless `times` has them.
  // Returns the row's id for each region.
  std::vector<std::optional<int>> add_rows(symbols::Catalog& catalog,
                                           const std::optional<TimeFacts>& times,
                                           const std::optional<CountFacts>& counts,
                                           const std::map<int, RegionCounts>& by_region,
                                           Profile& profile) const;

 private:
  struct Region {
    int parent = 0;
    std::string name;
    bool selected = false;
  };

  std::optional<std::string> only_;
  std::vector<Region> regions_;
  std::map<std::pair<int, std::string>, int> ids_;
  std::set<std::string> faults_;
  bool overflowed_ = false;
};

}  // namespace rafter::record
