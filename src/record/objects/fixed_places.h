// The translator records no access to a fixed address, because its instruction tells the variable.
#pragma once

#include "record/objects/object_tally.h"
#include "symbols/catalog.h"

namespace rafter::record {

// Charges the hot ones to their variables, and marks those that share a line falsely.
void add_fixed_places(const CountFacts& counts, symbols::Catalog& catalog, ObjectFacts& facts);

}  // namespace rafter::record
