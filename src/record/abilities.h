// What this machine lets Rafter do.
#pragma once

#include <string>
#include <vector>

namespace rafter::record {

struct Ability {
  std::string name;
  bool present = false;
  std::string detail;  // what it gives; or, if absent, what follows and how to get it
};

// Tries each, rather than reading settings that a container may override.
std::vector<Ability> probe_abilities();

}  // namespace rafter::record
