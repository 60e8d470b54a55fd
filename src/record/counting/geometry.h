// The caches that the traffic pass simulates.
#pragma once

#include <string>
#include <vector>

#include "model/device.h"
#include "wire/arena.h"

namespace rafter::record {

// Applies the text of --cache, such as "L2=1M:16,L3=0". Throws Error.
void override_caches(std::vector<Cache>& caches, const std::string& text);

// Sets the model's shape, and changes `caches` to what it then holds.
void shape_caches(std::vector<Cache>& caches, wire::Settings& settings);

}  // namespace rafter::record
