#include "model/authorship.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/name.h"

namespace rafter {

bool is_library_source(std::string_view file) {
  constexpr std::array starts{"/usr/include/",       "/usr/lib/",   "/usr/lib64/",
                              "/usr/local/include/", "/usr/share/", "/rustc/",
                              "/rust/deps/",         "node:",       "<"};
  constexpr std::array folders{
      "/include/c++/",     "/lib/gcc/",         "/lib/clang/",        "/include/cuda",
      "/include/thrust/",  "/include/cccl/",    "/Eigen/src/",        "/_deps/",
      "/vcpkg_installed/", "/.conan2/",         "/opt/spack/",        "/src/conda/",
      "/conda-bld/",       "/feedstock_root/",  "/site-packages/",    "/dist-packages/",
      "/lib/python3",      "library/core/src/", "library/alloc/src/", "library/std/src/",
      "/lib/rustlib/",     "/src/rustc-",       "/.cargo/registry/",  "/.cargo/git/",
      "/node_modules/",    "/share/julia/",     "/.julia/packages/"};
  return std::ranges::any_of(starts, [&](const char* start) { return file.starts_with(start); }) ||
         std::ranges::any_of(folders, [&](const char* folder) { return has(file, folder); });
}

bool is_library_code(std::string_view function, std::string_view file) {
  constexpr std::array<std::string_view, 18> namespaces{
      "std",          "__gnu_cxx", "__pstl", "Eigen", "Kokkos", "KokkosBlas",
      "KokkosSparse", "RAJA",      "camp",   "tbb",   "oneapi", "boost",
      "thrust",       "xt",        "xsimd",  "blaze", "arma",   "hwy"};
  if (file.empty()) return false;
  if (is_library_source(file)) return true;
  if (!has(function, "::")) return false;
  const std::string name = Name(function).short_form();
  const std::size_t end = name.find("::");
  return end != std::string::npos && std::ranges::count(namespaces, name.substr(0, end)) != 0;
}

}  // namespace rafter
