// Says what a file that no importer reads looks like, and what to import instead.
#pragma once

#include <string>
#include <vector>

#include "import/text/input.h"

namespace rafter::import {

// Throws Error if the file starts as something other than UTF-8 text does.
void refuse_if_binary(Input& input);

// Looks at the first `bytes` of the file. `readable` are the formats that Rafter reads.
[[noreturn]] void refuse_unknown(Input& input, std::uint64_t bytes,
                                 const std::vector<std::string>& readable);

}  // namespace rafter::import
