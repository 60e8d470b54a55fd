#pragma once

#include <string>

#include "model/device.h"

namespace rafter::report {

// Every roof, with a column for each number of threads; then the caches and latencies.
std::string roof_table(const Device& device, bool colour);

}  // namespace rafter::report
