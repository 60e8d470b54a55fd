// As much of an AArch64 instruction as finding loops needs: its flow, and whether it works.
#pragma once

#include "isa/instruction.h"

namespace rafter::isa::aarch64 {

// Of the four bytes at the start of `code`.
Instruction describe(std::span<const std::uint8_t> code);

}  // namespace rafter::isa::aarch64
