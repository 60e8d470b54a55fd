// The roofs of GPUs, through CUDA for NVIDIA's and OpenCL for the others.
#pragma once

#include <optional>
#include <vector>

#include "model/profile.h"

namespace rafter::gpu_roofs {

struct Options {
  bool on_cpu = false;              // OpenCL's processors too
  bool sizes = false;               // also a kernel for each size and shape of a copy
  std::optional<std::string> only;  // the name of the one that is wanted
};

// Adds a device for each kind of GPU. A kernel whose results are wrong gives a warning, and no
// roof.
void measure_all(const Options& options, Profile& profile);

}  // namespace rafter::gpu_roofs
