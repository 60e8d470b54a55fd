// The loops that the roofs are measured with, generated as machine code so that no compiler
// decides what they execute. Generating needs no particular host; running does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "model/work.h"

namespace rafter::machine {

using Code = std::vector<std::uint8_t>;  // position-independent, entered at its first byte

enum class Architecture { x86_64, aarch64 };

// What a processor has beyond SSE2 or NEON.
struct Features {
  Architecture architecture = Architecture::x86_64;
  int vector_bits = 128;  // on AArch64, more means SVE, which has this one width
  bool fma = false;
  bool fp16 = false;
  bool bf16_dot = false;
  bool int8_dot = false;
  bool bf16_tile = false;
  bool int8_tile = false;

  int integer_bits = 0;  // of the vectors that add bytes; only where such work can be counted

  bool has_width(int bits) const {
    return architecture == Architecture::x86_64 || bits <= 128 || bits == vector_bits;
  }
};

// Also asks the operating system to let this process use tiles; exec takes that back.
Features host_features();

// Runs as `void(size_t iterations)`. No instruction waits for another's result, and no operand
// becomes denormal.
struct ComputeKernel {
  InstructionClass instructions;
  double flops_per_iteration = 0;
  Code code;
};

// At least one kernel for every class of arithmetic that the processor has.
std::vector<ComputeKernel> compute_kernels(const Features& features);

// An access pattern over arrays that lie `stride` bytes apart.
struct Pattern {
  // One letter per array: 'r' is read, 'w' written, 'u' read and then written in place, and 's'
  // written past the caches.
  std::string_view arrays;
  int bits = 0;                // the width of one access
  bool once_per_line = false;  // one access every 64 bytes, which moves lines with least effort

  int step_bytes() const { return once_per_line ? 64 : bits / 8; }

  // The traffic at `level` for each byte of one array's length, when the arrays fit there and no
  // nearer: what instructions ask for at L1, and beyond it fills, write-allocates and write-backs.
  double traffic(Level level) const;
};

// A stream kernel runs as `void(std::byte* first, size_t stride, size_t length, size_t repeats)`.
// `first` and `stride` are multiples of 64, and `length` is a multiple of this.
inline constexpr std::size_t stream_block_bytes = 1024;

Code stream_kernel(const Features& features, const Pattern& pattern);

}  // namespace rafter::machine
