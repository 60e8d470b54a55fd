// Says how to get names and lines for the hot code that has none.
#pragma once

#include "model/profile.h"
#include "symbols/catalog.h"

namespace rafter::attribute {

// A library that works for a line of the user's needs none of its own.
void warn_of_missing_names(symbols::Catalog& catalog, Profile& profile);

}  // namespace rafter::attribute
