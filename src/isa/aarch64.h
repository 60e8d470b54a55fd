// As much of an AArch64 instruction as finding loops needs.
#pragma once

#include <cstdint>
#include <span>

#include "isa/instruction.h"

namespace rafter::isa {

struct Aarch64Step {
  Flow flow = Flow::next;
  std::uint64_t target = 0;
  bool works = false;  // it touches memory, or is a floating-point or vector instruction
};

// Of the four bytes at the start of `code`, which lie at `address`.
Aarch64Step decode_aarch64(std::span<const std::uint8_t> code, std::uint64_t address);

}  // namespace rafter::isa
