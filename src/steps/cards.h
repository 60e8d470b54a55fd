// The peaks that makers state for their GPUs, from data/gpu/cards.toml.
#pragma once

#include <optional>

#include "model/device.h"

namespace rafter::steps {

// Adds those that the device has no roof for, if the table knows it by its name; or, where a driver
// gave it none, by its units and its memory.
void add_data_sheet(Device& device, std::optional<double> memory_bytes);

}  // namespace rafter::steps
