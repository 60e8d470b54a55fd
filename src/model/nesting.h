// Kernels by the function that they lie in.
#pragma once

#include "model/profile.h"

namespace rafter {

inline const Kernel& outermost(const std::vector<Kernel>& kernels, const Kernel& kernel) {
  int id = kernel.id;
  while (const std::optional<int> parent = kernels[id - 1].parent) id = *parent;
  return kernels[id - 1];
}

// Of each function of the host, by its id, with its loops and what is inlined.
inline std::map<int, Work> work_by_function(const std::vector<Kernel>& kernels) {
  std::map<int, Work> sums;
  for (const Kernel& kernel : kernels) {
    if (kernel.device == 0 && kernel.kind != KernelKind::region)
      sums[outermost(kernels, kernel).id] += kernel.self;
  }
  return sums;
}

}  // namespace rafter
