// What one execution of an instruction costs.
#pragma once

#include <cstdint>

namespace rafter::isa {

enum class Operation : std::uint8_t { none, add, multiply, fma, divide, square_root, dot, tile };
enum class Precision : std::uint8_t { fp64, fp32, fp16, bf16, x87, int8 };

// What must be read from the registers at run time to know an instruction's cost.
enum class Unit : std::uint8_t {
  none,
  opmask_lane,  // a set bit among the low `lanes` bits of `mask`
  vector_lane,  // a set sign bit among the `lanes` elements of `mask`
  repetition,   // one round of a string instruction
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
  int mask = 0;  // a register, as its instruction set's decoder numbers them
};

}  // namespace rafter::isa
