// Nsight Compute's source pages, as `ncu` itself prints them.
#pragma once

#include "import/text/input.h"
#include "sass/blame.h"

namespace rafter::import {

// Of `--print-source sass`: each kernel's instructions, summed over its launches.
std::map<std::string, sass::Listing> read_listings(Input& input);

// Of `--print-source cuda`.
sass::Sources read_sources(Input& input);

}  // namespace rafter::import
