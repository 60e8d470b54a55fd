// The generated loops run on this processor, and touch what their patterns say.
#include "machine/kernels/kernels.h"

#include <gmock/gmock.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "isa/aarch64/describe.h"

namespace rafter::machine {
namespace {

template <class... Arguments>
void execute(const Code& code, Arguments... arguments) {
  auto* memory = static_cast<char*>(mmap(nullptr, code.size(), PROT_READ | PROT_WRITE | PROT_EXEC,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memcpy(memory, code.data(), code.size());
  __builtin___clear_cache(memory, memory + code.size());
  reinterpret_cast<void (*)(Arguments...)>(memory)(arguments...);
  munmap(memory, code.size());
}

TEST(RoofKernels, RunUpToTheWidestVectors) {
  const Features features = host_features();
  int widest = 0;
  for (const ComputeKernel& kernel : compute_kernels(features)) {
    execute(kernel.code, std::size_t{3});
    widest = std::max(widest, kernel.instructions.bits);
  }
  EXPECT_EQ(widest, features.vector_bits);
}

TEST(RoofKernels, WriteEveryByteOfTheirArraysAndNoOther) {
  constexpr std::size_t length = 2 * stream_block_bytes;
  for (const int bits : {64, 128, host_features().vector_bits}) {
    for (const char* arrays : {"rw", "rs"}) {
      if (bits == 64 && arrays[1] == 's') continue;
      alignas(64) std::array<std::uint64_t, 3 * length / 8> words{};
      std::fill_n(words.begin(), length / 8, 1);
      execute(stream_kernel(host_features(), {arrays, bits}), words.data(), length, length,
              std::size_t{2});
      EXPECT_EQ(std::ranges::find(words, 0) - words.begin(), 2 * length / 8) << arrays << bits;
      EXPECT_EQ(std::ranges::count(words, 0), length / 8) << arrays << bits;
    }
  }
}

TEST(Aarch64, KernelsAreLoopsToTheDecoder) {
  const Features features{.architecture = Architecture::aarch64, .vector_bits = 256, .fma = true};
  for (const ComputeKernel& kernel : compute_kernels(features)) {
    const auto at = [&](std::size_t offset) {
      return isa::aarch64::describe(std::span(kernel.code).subspan(offset));
    };
    const std::size_t branch = kernel.code.size() - 8;
    EXPECT_EQ(at(branch + 4).flow, isa::Flow::ret);
    ASSERT_EQ(at(branch).flow, isa::Flow::branch);
    EXPECT_FALSE(at(branch - 4).works);
    int arithmetic = 0;
    for (std::size_t offset = at(branch).target(branch); offset < branch; offset += 4)
      arithmetic += at(offset).works ? 1 : 0;
    EXPECT_THAT(arithmetic, testing::AnyOf(48, 96));
  }
}

}  // namespace
}  // namespace rafter::machine
