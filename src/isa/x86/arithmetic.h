// The floating-point and dot-product work that a mnemonic stands for.
#pragma once

#include <Zydis/Zydis.h>

#include <cstdint>

#include "isa/cost.h"

namespace rafter::isa::x86 {

struct Arithmetic {
  Operation operation = Operation::none;
  Precision precision = Precision::fp64;
  std::uint8_t flops_per_lane = 0;
  std::uint8_t lane_bits = 0;  // what one mask bit governs; 0 if the instruction is scalar
};

Arithmetic arithmetic_of(ZydisMnemonic mnemonic);

}  // namespace rafter::isa::x86
