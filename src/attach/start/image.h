// What the warden maps to load the translator: the dynamic linker, and a stack as the kernel would
// build it for 'ld.so rafter-loader'.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rafter::attach {

struct Image {
  std::uint64_t address = 0;
  std::string bytes;
  std::uint64_t stack_pointer = 0;
  std::uint64_t entry = 0;
};

// `auxiliary` is the process's own vector, as /proc has it. Throws Obstacle.
Image image_at(std::uint64_t address, const std::string& linker, const std::string& loader,
               const std::string& arena_path, std::string_view auxiliary);

}  // namespace rafter::attach
