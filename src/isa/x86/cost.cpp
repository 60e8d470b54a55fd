#include "isa/x86/cost.h"

#include <algorithm>
#include <bit>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace rafter::isa::x86 {
namespace {

int register_bits(ZydisRegister name) {
  return ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name);
}

bool has_opmask(const Decoded& instruction) {
  const ZydisRegister mask = instruction.info.avx.mask.reg;
  return instruction.info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX && mask > ZYDIS_REGISTER_K0 &&
         mask <= ZYDIS_REGISTER_K7;
}

void scale_by(Cost& cost, Unit unit, int lanes, ZydisRegister mask) {
  cost.unit = unit;
  cost.lanes = lanes;
  cost.mask = mask;
}

// Each 128-bit half multiplies the elements that the immediate chooses, and sums the products.
std::uint32_t chosen_product_flops(const Decoded& instruction, const Cost& cost) {
  const unsigned choice = instruction.info.raw.imm[0].value.u >> 4;
  const int products = std::popcount(choice & (cost.precision == Precision::fp64 ? 3U : 15U));
  return std::max(2 * products - 1, 0) * (cost.vector_bits / 128);
}

void add_arithmetic(const Decoded& instruction, Cost& cost) {
  const Arithmetic arithmetic = arithmetic_of(instruction.mnemonic());
  if (arithmetic.operation == Operation::none) return;
  cost.operation = arithmetic.operation;
  cost.precision = arithmetic.precision;
  if (arithmetic.operation == Operation::tile) {
    cost.unit = Unit::tile_lane;
    cost.flops.per_unit = arithmetic.flops_per_lane;
    return;
  }
  int lanes = 1;
  if (arithmetic.lane_bits != 0) {
    cost.vector_bits = register_bits(instruction.operand[0].reg.value);
    lanes = cost.vector_bits / arithmetic.lane_bits;
  }
  if (arithmetic.flops_per_lane == 0) {
    cost.flops.per_execution = chosen_product_flops(instruction, cost);
  } else if (has_opmask(instruction)) {
    scale_by(cost, Unit::opmask_lane, lanes, instruction.info.avx.mask.reg);
    cost.flops.per_unit = arithmetic.flops_per_lane;
  } else {
    cost.flops.per_execution = lanes * arithmetic.flops_per_lane;
  }
}

// Permutes, shuffles, inserts and broadcasts read their whole operand whatever the mask says.
bool mask_governs_memory(const Decoded& instruction) {
  if (!has_opmask(instruction) || instruction.info.avx.broadcast.mode != 0) return false;
  switch (instruction.info.meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1:
    case ZYDIS_EXCEPTION_CLASS_E2:
    case ZYDIS_EXCEPTION_CLASS_E3:
    case ZYDIS_EXCEPTION_CLASS_E4:
    case ZYDIS_EXCEPTION_CLASS_E5:
    case ZYDIS_EXCEPTION_CLASS_E6:
    case ZYDIS_EXCEPTION_CLASS_E10:
    case ZYDIS_EXCEPTION_CLASS_E11:
      return true;
    default:
      return false;
  }
}

// A gather or scatter has as many lanes as both its index and its data register can hold.
void scale_gather(const Decoded& instruction, const ZydisDecodedOperand& memory, Cost& cost) {
  const bool wide_index = (instruction.info.opcode & 1) != 0;
  const int lanes = std::min(register_bits(memory.mem.index) / (wide_index ? 64 : 32),
                             instruction.info.avx.vector_length / memory.size);
  if (instruction.info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX) {
    scale_by(cost, Unit::opmask_lane, lanes, instruction.info.avx.mask.reg);
  } else {
    scale_by(cost, Unit::vector_lane, lanes, instruction.operand[2].reg.value);
  }
}

// What this processor's vector registers add to the 576 bytes that Zydis knows of an XSAVE area.
std::uint32_t extended_state_bytes() {
  std::uint32_t bytes = 0;
#ifdef __x86_64__
  // The upper halves of YMM; the masks, and the two parts of ZMM.
  for (const unsigned component : {2, 5, 6, 7}) {
    unsigned size = 0;
    unsigned unused = 0;
    __get_cpuid_count(0xd, component, &size, &unused, &unused, &unused);
    bytes += size;
  }
#endif
  return bytes;
}

Amount bytes_of(const Decoded& instruction, const ZydisDecodedOperand& memory, Cost& cost) {
  const std::uint32_t bytes = memory.size / 8;
  const auto by_sign_bits = [&](std::uint32_t element_bytes) {
    scale_by(cost, Unit::vector_lane, static_cast<int>(bytes / element_bytes),
             instruction.operand[1].reg.value);
    return Amount{0, element_bytes};
  };
  switch (instruction.mnemonic()) {
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ:
      return by_sign_bits(8);
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD:
      return by_sign_bits(4);
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
      return by_sign_bits(1);
    case ZYDIS_MNEMONIC_TILELOADD:
    case ZYDIS_MNEMONIC_TILELOADDT1:
    case ZYDIS_MNEMONIC_TILESTORED:
      cost.unit = Unit::tile_byte;
      return {0, 1};
    default:
      break;
  }
  const ZydisInstructionCategory category = instruction.info.meta.category;
  if (category == ZYDIS_CATEGORY_XSAVE || category == ZYDIS_CATEGORY_XSAVEOPT)
    return {bytes + extended_state_bytes(), 0};
  if (memory.mem.type == ZYDIS_MEMOP_TYPE_VSIB) {
    scale_gather(instruction, memory, cost);
    return {0, bytes};
  }
  constexpr auto repeats = ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;
  if (instruction.info.meta.category == ZYDIS_CATEGORY_STRINGOP &&
      (instruction.info.attributes & repeats) != 0) {
    cost.unit = Unit::repetition;
    return {0, bytes};
  }
  if (!mask_governs_memory(instruction)) return {bytes, 0};
  if (cost.unit == Unit::none) {
    scale_by(cost, Unit::opmask_lane, memory.element_count, instruction.info.avx.mask.reg);
  }
  return {0, bytes / cost.lanes};
}

void add_to(Amount& sum, const Amount& part) {
  sum.per_execution += part.per_execution;
  sum.per_unit += part.per_unit;
}

}  // namespace

bool moves_data(const Decoded& instruction, const ZydisDecodedOperand& operand) {
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return false;
  if (operand.mem.type != ZYDIS_MEMOP_TYPE_MEM && operand.mem.type != ZYDIS_MEMOP_TYPE_VSIB) {
    return false;
  }
  switch (instruction.info.meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_CLDEMOTE:
      return false;
    default:
      return instruction.mnemonic() != ZYDIS_MNEMONIC_CLFLUSH && instruction.flow() != Flow::stop &&
             instruction.info.meta.isa_set != ZYDIS_ISA_SET_AVX512PF_512;
  }
}

bool reaches_memory(const Decoded& instruction, const ZydisDecodedOperand& operand) {
  return moves_data(instruction, operand) ||
         (operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
          instruction.info.meta.category == ZYDIS_CATEGORY_PREFETCH);
}

bool is_streaming_store(const Decoded& instruction) {
  switch (instruction.mnemonic()) {
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVNTQ:
    case ZYDIS_MNEMONIC_MOVNTDQ:
    case ZYDIS_MNEMONIC_MOVNTPD:
    case ZYDIS_MNEMONIC_MOVNTPS:
    case ZYDIS_MNEMONIC_MOVNTSD:
    case ZYDIS_MNEMONIC_MOVNTSS:
    case ZYDIS_MNEMONIC_VMOVNTDQ:
    case ZYDIS_MNEMONIC_VMOVNTPD:
    case ZYDIS_MNEMONIC_VMOVNTPS:
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU:
    case ZYDIS_MNEMONIC_MOVDIRI:
    case ZYDIS_MNEMONIC_CLZERO:
      return true;
    default:
      return false;
  }
}

Cost cost_of(const Decoded& instruction) {
  Cost cost;
  add_arithmetic(instruction, cost);
  for (const ZydisDecodedOperand& operand : instruction.operands()) {
    if (!moves_data(instruction, operand)) continue;
    const Amount bytes = bytes_of(instruction, operand, cost);
    // The processor moves strings and tiles a line at a time.
    const bool by_line = cost.unit == Unit::repetition || cost.unit == Unit::tile_byte;
    const int bits = by_line ? 512 : std::min<int>(operand.size, 512);
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) {
      add_to(cost.loaded_bytes, bytes);
      cost.load_bits = bits;
    }
    if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) {
      add_to(cost.stored_bytes, bytes);
      cost.store_bits = bits;
    }
  }
  return cost;
}

}  // namespace rafter::isa::x86
