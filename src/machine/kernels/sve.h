// The few SVE instructions that the roofs need, which AsmJit does not have. Registers are numbers.
#pragma once

#include <cstdint>
#include <vector>

#include "model/work.h"

namespace rafter::machine::sve {

inline constexpr std::uint32_t all_lanes_on = 0x2518e3e0;  // ptrue p0.b, which the others use

// dup zTO.d, xFROM
constexpr std::uint32_t duplicate(std::uint32_t to, std::uint32_t from) {
  return 0x05e03800 | from << 5 | to;
}

// ldr or str zDATA, [xBASE, #VECTORS, mul vl]
constexpr std::uint32_t access(bool reads, std::uint32_t data, std::uint32_t base,
                               std::uint32_t vectors) {
  return (reads ? 0x85804000 : 0xe5804000) | (vectors >> 3) << 16 | (vectors & 7) << 10 |
         base << 5 | data;
}

// stnt1b zDATA.b, p0, [xBASE]
constexpr std::uint32_t streaming_store(std::uint32_t data, std::uint32_t base) {
  return 0xe410e000 | base << 5 | data;
}

// One operation on `source`. Those that merge into `result` first overwrite it with movprfx, so
// that they do not wait for its last value.
inline std::vector<std::uint32_t> arithmetic(const InstructionClass& kind, std::uint32_t result,
                                             std::uint32_t source) {
  const std::uint32_t size = kind.precision == Precision::fp64   ? 3
                             : kind.precision == Precision::fp32 ? 2
                                                                 : 1;
  const std::uint32_t one = source << 5 | result;
  const std::uint32_t two = source << 16 | one;
  switch (kind.operation) {
    case Operation::add:
      return {0x65000000 | size << 22 | two};
    case Operation::multiply:
      return {0x65000800 | size << 22 | two};
    case Operation::divide:
      return {0x0420bc00 | one, 0x650d8000 | size << 22 | one};
    case Operation::square_root:
      return {0x0420bc00 | one, 0x650da000 | size << 22 | one};
    case Operation::dot:
      return {(kind.precision == Precision::bf16 ? 0x64608000 : 0x44800000) | two};
    default:
      return {0x65200000 | size << 22 | two};
  }
}

}  // namespace rafter::machine::sve
