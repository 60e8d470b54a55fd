// An x86-64 instruction in the terms of isa/instruction.h.
#include <algorithm>
#include <string_view>

#include "isa/x86/cost.h"
#include "isa/x86/registers.h"

#ifdef __x86_64__

namespace rafter::isa::x86 {
namespace {

bool names(const Decoded& instruction, std::string_view part) {
  return std::string_view(ZydisMnemonicGetString(instruction.mnemonic())).find(part) != part.npos;
}

bool only_clears(const Decoded& instruction) {
  const int count = instruction.info.operand_count_visible;
  const ZydisDecodedOperand* last = instruction.operand + count - 2;
  return names(instruction, "xor") && count >= 2 && last[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
         last[1].type == ZYDIS_OPERAND_TYPE_REGISTER && last[0].reg.value == last[1].reg.value;
}

// The digits of an FMA's name say which operand is added: the last of them.
RegisterSet factors_of(const Decoded& instruction) {
  const int addend = names(instruction, "231") ? 0 : names(instruction, "132") ? 1 : 2;
  RegisterSet factors = 0;
  int position = 0;
  for (const ZydisDecodedOperand& operand :
       instruction.operands().first(instruction.info.operand_count_visible)) {
    const bool is_register = operand.type == ZYDIS_OPERAND_TYPE_REGISTER;
    if (is_register && set_of(operand.reg.value) == 0) continue;  // a mask
    if (position++ != addend && is_register) factors |= set_of(operand.reg.value);
  }
  return factors;
}

// The immediate of a dot product chooses the
// products, and the last byte of a 3DNow! instruction is its opcode.
std::uint8_t deciding_bytes(const Decoded& instruction, const Cost& cost) {
  const ZydisDecodedInstruction& info = instruction.info;
  if (cost.operation == Operation::dot || info.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW)
    return info.length;
  if (info.raw.disp.size != 0) return info.raw.disp.offset;
  return info.raw.imm[0].size != 0 ? info.raw.imm[0].offset : info.length;
}

Instruction::Role role_of(const Decoded& instruction) {
  using Role = Instruction::Role;
  switch (instruction.mnemonic()) {
    case ZYDIS_MNEMONIC_MOV:
      return Role::move;
    case ZYDIS_MNEMONIC_CMP:
      return Role::compare;
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_TPAUSE:
    case ZYDIS_MNEMONIC_UMWAIT:
      return Role::pause;
    case ZYDIS_MNEMONIC_RDTSC:
    case ZYDIS_MNEMONIC_RDTSCP:
      return Role::reads_clock;
    default:
      return instruction.info.meta.category == ZYDIS_CATEGORY_CONVERT || only_clears(instruction)
                 ? Role::fresh_value
                 : Role::other;
  }
}

Operand::Kind kind_of(const ZydisDecodedOperandMem& memory) {
  using Kind = Operand::Kind;
  if (memory.base == ZYDIS_REGISTER_RSP) return Kind::stack;
  if (memory.segment == ZYDIS_REGISTER_FS) return Kind::of_thread;
  if (memory.base == ZYDIS_REGISTER_RIP) return Kind::relative;
  if (memory.index != ZYDIS_REGISTER_NONE) return Kind::computed;
  if (memory.base == ZYDIS_REGISTER_NONE) return Kind::absolute;
  return memory.base == ZYDIS_REGISTER_RBP && memory.disp.value < 0 ? Kind::frame : Kind::computed;
}

Operand operand_of(const Decoded& instruction, const ZydisDecodedOperand& operand) {
  const bool is_written = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER)
    return {Operand::Kind::in_register, false, is_written, set_of(operand.reg.value)};
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) return {};
  return {.kind = kind_of(operand.mem),
          .moves_data = moves_data(instruction, operand),
          .is_written = is_written,
          .base = set_of(operand.mem.base),
          .index = set_of(operand.mem.index),
          .displacement = operand.mem.disp.value,
          .is_read = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
          .reaches_memory = reaches_memory(instruction, operand),
          .is_scattered = operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB,
          .bytes = static_cast<std::uint16_t>(operand.size / 8)};
}

// The mnemonics are an optional "v", "p", a stem, and a letter for the width of the result's lanes.
std::uint16_t integer_operations_of(const Decoded& instruction) {
  const int bits = instruction.operand[0].size;
  std::string_view name = ZydisMnemonicGetString(instruction.mnemonic());
  if (name.starts_with('v')) name.remove_prefix(1);
  if (!name.starts_with('p')) return 0;
  name.remove_prefix(1);
  if (name == "maddwd") return 3 * bits / 32;
  if (name == "maddubsw") return 3 * bits / 16;
  if (name == "sadbw") return 2 * bits / 8;
  if (name.starts_with("madd52")) return 2 * bits / 64;
  constexpr std::array stems{"add", "sub", "mul",  "min",  "max",
                             "avg", "abs", "sign", "hadd", "hsub"};
  const std::size_t width = std::string_view("bwdq").find(name.back());
  const auto begins = [&](const char* stem) { return name.starts_with(stem); };
  return width != name.npos && std::ranges::any_of(stems, begins) ? bits >> (3 + width) : 0;
}

Instruction describe(const Decoded& decoded) {
  const ZydisDecodedInstruction& info = decoded.info;
  const Cost cost = cost_of(decoded);
  Instruction instruction{
      .role = role_of(decoded),
      .flow = decoded.flow(),
      .length = info.length,
      .deciding_bytes = deciding_bytes(decoded, cost),
      .works = cost.load_bits + cost.store_bits != 0 || cost.operation != Operation::none,
      .streams = is_streaming_store(decoded),
      .is_dated = info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY,
      .sets_flags = info.cpu_flags != nullptr && info.cpu_flags->modified != 0,
      .tests_flags = info.cpu_flags != nullptr && info.cpu_flags->tested != 0,
      .cost = cost,
      .integer_operations = integer_operations_of(decoded),
      .use = register_use(decoded),
      .stack_pointer = set_of(ZYDIS_REGISTER_RSP),
      .factors = cost.operation == Operation::fma ? factors_of(decoded) : 0};
  if (const auto& distance = info.raw.imm[0]; distance.is_relative != 0) {
    instruction.distance_bytes = distance.size / 8;
    instruction.distance = distance.value.s;
  }
  std::ranges::transform(
      decoded.operands(), instruction.operands.begin(),
      [&](const ZydisDecodedOperand& each) { return operand_of(decoded, each); });
  return instruction;
}

}  // namespace
}  // namespace rafter::isa::x86

namespace rafter::isa {

Instruction decode(std::span<const std::uint8_t> code, std::uint64_t offset) {
  code = code.subspan(std::min<std::uint64_t>(offset, code.size()));
  if (x86::Decoded decoded; x86::decode(code, decoded)) return x86::describe(decoded);
  const int length = x86::outline_vector_instruction(code).value_or(x86::Outline{1}).length;
  return {.role = Instruction::Role::unknown, .length = static_cast<std::uint8_t>(length)};
}

// In AT&T syntax.
std::string disassemble(std::span<const std::uint8_t> code, std::uint64_t offset) {
  x86::Decoded instruction;
  if (offset >= code.size() || !x86::decode(code.subspan(offset), instruction)) return "(unknown)";
  ZydisFormatter formatter;
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                            ZYDIS_PADDING_DISABLED);
  char text[160] = "";
  ZydisFormatterFormatInstruction(&formatter, &instruction.info, instruction.operand,
                                  instruction.info.operand_count_visible, text, sizeof text, offset,
                                  nullptr);
  return text;
}

}  // namespace rafter::isa

#endif
