#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace rafter {

// Whether the module of that name is a library of BLAS or LAPACK.
inline bool is_blas(std::string_view module) {
  return std::ranges::any_of(std::array{"blas", "libmkl", "blis", "lapack"},
                             [&](const char* part) { return module.find(part) != module.npos; });
}

}  // namespace rafter
