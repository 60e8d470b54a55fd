// The caches that a translated pass simulates.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/device.h"
#include "wire/arena.h"

namespace rafter::collect {

// Applies the text of --cache, such as "L2=1M:16,L3=0". Throws Error.
void override_caches(std::vector<Cache>& caches, const std::string& text);

// Sets the model's shape, and changes `caches` to what it then holds. `cpus` tells which CPUs share
// an L3.
void shape_caches(std::vector<Cache>& caches, wire::Settings& settings,
                  const std::filesystem::path& cpus = "/sys/devices/system/cpu");

}  // namespace rafter::collect
