// Whether two runs launched a GPU kernel alike.
#pragma once

#include "model/profile.h"

namespace rafter {

// The grid and the block of the launches that a kernel with very many shapes keeps together.
inline constexpr const char* other_shapes = "other";

// False if the shapes rule it out. A grid that is given only as a product rules nothing out.
inline bool may_be_among(const Launches& measured, const Launches& timed) {
  return timed.grid == other_shapes || measured.grid.find('x') == std::string::npos ||
         (measured.grid == timed.grid && measured.block == timed.block);
}

}  // namespace rafter
