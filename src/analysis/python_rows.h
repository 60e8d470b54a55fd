// How the lines of a Python program and the native code under them make rows.
#pragma once

#include <vector>

#include "model/profile.h"

namespace rafter::analysis {

// The line whose row the kernel is part of, which for a line is itself. Null if it is under none,
// or is native code that the user wrote.
inline const Kernel* python_line_of(const std::vector<Kernel>& kernels, const Kernel& kernel) {
  const Kernel* above = &kernel;
  while (above->kind != KernelKind::line && !above->code.is_users && above->parent)
    above = &kernels[*above->parent - 1];
  return above->kind == KernelKind::line ? above : nullptr;
}

inline bool has_python_rows(const Profile& profile) {
  return std::ranges::count(profile.kernels, KernelKind::line, &Kernel::kind) != 0;
}

}  // namespace rafter::analysis
