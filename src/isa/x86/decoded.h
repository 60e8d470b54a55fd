// One decoded x86-64 instruction.
#pragma once

#include <Zydis/Zydis.h>

#include <cstdint>
#include <optional>
#include <span>

#include "isa/instruction.h"

namespace rafter::isa::x86 {

struct Decoded {
  ZydisDecodedInstruction info;
  ZydisDecodedOperand operand[ZYDIS_MAX_OPERAND_COUNT];

  // Hidden operands included.
  std::span<const ZydisDecodedOperand> operands() const { return {operand, info.operand_count}; }
  ZydisMnemonic mnemonic() const { return info.mnemonic; }
  Flow flow() const;
  // Of a branch, jump or call that lies at `address`.
  std::uint64_t target(std::uint64_t address) const;
};

// False if `code` does not begin with a whole instruction that Zydis knows.
bool decode(std::span<const std::uint8_t> code, Decoded& instruction);

// What the encoding alone says about a VEX or EVEX instruction that is newer than Zydis.
struct Outline {
  int length = 0;
  int rip_displacement_at = 0;  // 0 if it has no RIP-relative operand
};
std::optional<Outline> outline_vector_instruction(std::span<const std::uint8_t> code);

}  // namespace rafter::isa::x86
