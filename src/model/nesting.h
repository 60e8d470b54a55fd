// How kernels refer to each other: by the function that they lie in, and by what they launch.
#pragma once

#include <span>
#include <stdexcept>
#include <utility>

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

// If it is an operator. `ids` has the new id of each kernel before it.
inline void renumber_launched(Kernel& kernel, std::span<const int> ids) {
  if (!kernel.op) return;
  for (const auto& [id, part] : std::exchange(kernel.op->launched, {})) {
    if (id < 1 || id > std::ssize(ids)) throw std::out_of_range("a launch is out of order");
    Launched& launched = kernel.op->launched[ids[id - 1]];
    launched = {launched.launches + part.launches, launched.seconds + part.seconds};
  }
}

}  // namespace rafter
