// Nsight Compute's own report, which only an installed `ncu` can read.
#pragma once

#include "import/reading.h"

namespace rafter::import {

// The path of `ncu`: on PATH, or in the CUDA toolkit.
std::optional<std::string> find_ncu();

// For `record`: an entry for each kernel and launch shape, with mangled names.
Reading read_measured_launches(Input& report);

}  // namespace rafter::import
