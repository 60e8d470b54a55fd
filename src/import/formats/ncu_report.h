// Nsight Compute's own report, which only an installed `ncu` can read.
#pragma once

#include "import/reading.h"
#include "sass/measurement.h"

namespace rafter::import {

// The path of `ncu`: on PATH, or in the CUDA toolkit.
std::optional<std::string> find_ncu();

sass::Measurement read_measured_launches(Input& report);

}  // namespace rafter::import
