#pragma once

#include <functional>

#include "collect/facts/facts.h"
#include "collect/places/call_paths.h"

namespace rafter::collect {

// Applies a factor to a time, and returns what that did to its seconds.
using Scale = double (*)(AddressTime& time, double factor);

// Scales the time of each address, and likewise that of its ranks, call paths and regions.
void rescale(TimeFacts& times, CallPaths& paths,
             const std::function<double(symbols::CodeAddress)>& factor_at, Scale scale);

}  // namespace rafter::collect
