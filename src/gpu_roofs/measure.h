// The roofs of GPUs, through CUDA for NVIDIA's and OpenCL for the others.
#pragma once

#include <optional>
#include <vector>

#include "model/profile.h"

namespace rafter::gpu_roofs {

struct Options {
  bool on_cpu = false;              // OpenCL's processors too
  std::optional<std::string> only;  // the name of the one that is wanted
};

// One for each kind of GPU. A kernel whose results are wrong gives a warning, and no roof.
std::vector<Device> measure_all(const Options& options, std::vector<Warning>& warnings);

}  // namespace rafter::gpu_roofs
