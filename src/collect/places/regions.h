// The marked regions of a pass.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/profile.h"
#include "wire/regions.h"

namespace rafter::collect {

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
  std::vector<Warning> warnings() const;

  struct Region {
    int parent = 0;
    std::string name;
    bool selected = false;
  };
  const std::vector<Region>& all() const { return regions_; }  // by id

 private:
  std::optional<std::string> only_;
  std::vector<Region> regions_;
  std::map<std::pair<int, std::string>, int> ids_;
  std::set<std::string> faults_;
  bool overflowed_ = false;
};

}  // namespace rafter::collect
