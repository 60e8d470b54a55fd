// What the ELF images of GPU code say about a kernel.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/frame.h"

namespace rafter::sass {

struct KernelImage {
  struct Parameter {
    std::int64_t offset = 0;  // in constant bank 0
    std::int64_t size = 0;
  };
  std::string name;  // demangled
  std::vector<Parameter> parameters;
  std::map<std::int64_t, std::string> globals;     // by the offset of their address in bank 4
  std::map<std::uint64_t, std::string> functions;  // that are not inlined, by their offsets
  // From each offset on: the place in its function, and then in each function inlined there.
  std::map<std::uint64_t, std::vector<symbols::Frame>> places;

  // Never empty. Without line tables, only the function's name.
  std::vector<symbols::Frame> frames_at(std::uint64_t offset) const;
};

// The kernels, by mangled name, of all images that lie anywhere in `bytes`; only those `wanted`.
std::map<std::string, KernelImage> find_kernels(std::string_view bytes,
                                                const std::vector<std::string>& wanted);

}  // namespace rafter::sass
