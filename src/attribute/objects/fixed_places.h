// The translator records no access to a fixed address, because its instruction tells the variable.
#pragma once

#include "collect/counting/object_tally.h"
#include "symbols/catalog.h"

namespace rafter::attribute {

// Charges the hot ones to their variables, and marks those that share a line falsely.
void add_fixed_places(const collect::CountFacts& counts, symbols::Catalog& catalog,
                      collect::ObjectFacts& facts);

}  // namespace rafter::attribute
