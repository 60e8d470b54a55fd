// What one execution of an instruction costs.
#pragma once

#include <cstdint>

#include "isa/arithmetic.h"
#include "isa/instruction.h"

namespace rafter::isa {

// What must be read from the registers at run time to know an instruction's cost.
enum class Unit : std::uint8_t {
  none,
  opmask_lane,  // a set bit among the low `lanes` bits of its k register
  vector_lane,  // a set sign bit among the `lanes` elements of `mask`
  repetition,   // one round of a `rep` string instruction
  tile_byte,    // rows x bytes per row of the tile that is loaded or stored
  tile_lane,    // rows x 32-bit columns of the result x 32-bit columns of the first source
};

struct Amount {
  std::uint32_t per_execution = 0;
  std::uint32_t per_unit = 0;

  std::uint64_t total(std::uint64_t executions, std::uint64_t units) const {
    return executions * per_execution + units * per_unit;
  }
};

struct Cost {
  Operation operation = Operation::none;
  Precision precision = Precision::fp64;
  int vector_bits = 0;  // 0 if scalar
  Amount flops;
  Amount loaded_bytes;
  Amount stored_bytes;
  int load_bits = 0;  // the width of one access
  int store_bits = 0;

  Unit unit = Unit::none;
  int lanes = 0;
  ZydisRegister mask = ZYDIS_REGISTER_NONE;
};

Cost cost_of(const Instruction& instruction);

// Whether the operand moves data: the operands of lea, long no-ops and cache hints do not.
bool moves_data(const Instruction& instruction, const ZydisDecodedOperand& operand);

// Whether the instruction stores past the caches.
bool is_streaming_store(const Instruction& instruction);

}  // namespace rafter::isa
