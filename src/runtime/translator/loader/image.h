// Maps an ELF file as the kernel would.
#pragma once

#include <cstdint>
#include <string>

namespace rafter::runtime {

struct Image {
  std::string path;  // with links resolved
  std::uint64_t bias = 0;
  std::uint64_t entry = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t headers = 0;
  std::uint64_t header_count = 0;
  std::string interpreter;
  bool executable_stack = false;
};

// `hint` is where a position-independent file should go, or 0.
Image load_image(const std::string& path, std::uint64_t hint);

void note_vdso(std::uint64_t start);

}  // namespace rafter::runtime
