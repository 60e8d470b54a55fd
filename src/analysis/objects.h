// Sums of what kernels did with objects.
#pragma once

#include <vector>

#include "analysis/rows.h"

namespace rafter::analysis {

// One for each object, the one that moves most beyond the caches first.
using Uses = std::vector<ObjectUse>;

// At L1, what was asked for.
double bytes_at(const ObjectUse& use, Level level);

// By how slow the levels usually are, so that objects can be ranked.
double weight_of(const ObjectUse& use);

// The pattern is that of the part with the most weight.
Uses merged(const std::vector<const Uses*>& parts);
Uses uses_of(const Row& row);

// Of each kernel, with the kernels under it.
std::vector<Uses> inclusive_uses(const Profile& profile);

// Of the bytes at DRAM; unknown on a machine of one NUMA node.
std::optional<double> remote_share(const Uses& uses);

// A use as reports give it, without the levels that are unknown for the work around it.
struct ShownUse : ObjectUse {
  std::map<Level, double> bytes;
  std::optional<double> known_bytes(Level level) const;
};
ShownUse shown_use(const ObjectUse& use, const DataObject& object, const Work& around);

struct ObjectTotal {
  ShownUse use;  // a level is known if it is for most of the object's bytes
  std::vector<std::pair<const Kernel*, ShownUse>> by_row;  // the heaviest first
};

// Of every object, the heaviest first.
std::vector<ObjectTotal> object_totals(const Profile& profile, const std::vector<Row>& rows);

}  // namespace rafter::analysis
