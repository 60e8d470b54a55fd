#include "machine/kernels/kernels.h"

#include "machine/kernels/generators.h"

namespace rafter::machine {
namespace {

using enum Operation;
using enum Precision;

int element_bits(Precision precision) {
  switch (precision) {
    case fp64:
      return 64;
    case fp32:
      return 32;
    case int8:
      return 8;
    default:
      return 16;
  }
}

int flops_of(Operation operation, Precision precision, int bits) {
  // A full tile multiplies 16 rows by 16 columns, each 512 bits long.
  if (operation == tile) return 16 * 16 * flops_of(dot, precision, 512);
  const int lanes = bits == 0 ? 1 : bits / element_bits(precision);
  return operation == fma || operation == dot ? 2 * lanes : lanes;
}

// Narrow before wide, because wide instructions can hold the clock down for a while afterwards.
std::vector<Recipe> recipes(const Features& features) {
  std::vector<Recipe> all;
  const auto add_basic = [&](Precision precision, int bits) {
    for (const Operation operation : {add, multiply, divide, square_root}) {
      all.push_back({{operation, precision, bits}});
    }
  };
  if (features.architecture == Architecture::x86_64) add_basic(x87, 0);
  for (const int bits : {0, 128, 256, 512}) {
    if (bits > features.vector_bits) break;
    if (!features.has_width(bits)) continue;
    for (const Precision precision : {fp64, fp32, fp16}) {
      if (precision == fp16 && !features.fp16) continue;
      add_basic(precision, bits);
      if (!features.fma) continue;
      all.push_back({{fma, precision, bits}});
      // Beside two FMA units, AMD's Zen has two adders and Intel's Golden Lake has one.
      for (const int add_every : {2, 3}) all.push_back({{fma_and_add, precision, bits}, add_every});
    }
    if (bits != 0 && bits == features.integer_bits) all.push_back({{add, int8, bits}});
    if (bits != 0 && features.bf16_dot) all.push_back({{dot, bf16, bits}});
    if (bits != 0 && features.int8_dot) all.push_back({{dot, int8, bits}});
  }
  if (features.bf16_tile) all.push_back({{tile, bf16, 0}});
  if (features.int8_tile) all.push_back({{tile, int8, 0}});
  return all;
}

}  // namespace

std::vector<ComputeKernel> compute_kernels(const Features& features) {
  std::vector<ComputeKernel> kernels;
  for (const Recipe& recipe : recipes(features)) {
    const InstructionClass& kind = recipe.instructions;
    double flops = 0;
    for (int index = 0; index < instructions_per_iteration; ++index) {
      flops += flops_of(recipe.operation_at(index), kind.precision, kind.bits);
    }
    kernels.push_back({kind, flops,
                       features.architecture == Architecture::x86_64 ? x86_compute(features, recipe)
                                                                     : aarch64_compute(recipe)});
  }
  return kernels;
}

double Pattern::traffic(Level level) const {
  double bytes = 0;
  for (const char use : arrays) bytes += use == 'u' || (use == 'w' && level != Level::l1) ? 2 : 1;
  return level == Level::l1 ? bytes * bits / (8 * step_bytes()) : bytes;
}

Code stream_kernel(const Features& features, const Pattern& pattern) {
  return features.architecture == Architecture::x86_64 ? x86_stream(features, pattern)
                                                       : aarch64_stream(pattern);
}

}  // namespace rafter::machine
