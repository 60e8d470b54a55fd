#include "isa/x86/decoded.h"

#include <utility>

namespace rafter::isa::x86 {
namespace {

// Zydis has only the register that holds its address.
void add_cleared_line(Decoded& instruction) {
  ZydisDecodedOperand& line = instruction.operand[instruction.info.operand_count++] = {};
  line.visibility = ZYDIS_OPERAND_VISIBILITY_HIDDEN;
  line.actions = ZYDIS_OPERAND_ACTION_WRITE;
  line.size = 512;
  line.type = ZYDIS_OPERAND_TYPE_MEMORY;
  line.mem.type = ZYDIS_MEMOP_TYPE_MEM;
  line.mem.segment = ZYDIS_REGISTER_DS;
  line.mem.base = instruction.info.address_width == 32 ? ZYDIS_REGISTER_EAX : ZYDIS_REGISTER_RAX;
}

}  // namespace

Flow Decoded::flow() const {
  const bool direct = info.raw.imm[0].is_relative != 0;
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
      return direct ? Flow::jump : Flow::indirect_jump;
    case ZYDIS_MNEMONIC_CALL:
      return direct ? Flow::call : Flow::indirect_call;
    case ZYDIS_MNEMONIC_RET:
      return Flow::ret;
    case ZYDIS_MNEMONIC_SYSCALL:
      return Flow::system_call;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
      return Flow::stop;
    default:
      return direct ? Flow::branch : Flow::next;
  }
}

std::uint64_t Decoded::target(std::uint64_t address) const {
  return address + info.length + info.raw.imm[0].value.s;
}

bool decode(std::span<const std::uint8_t> code, Decoded& instruction) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  // No processor that runs Debian 12 has MPX switched on: its instructions are no-ops.
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, ZYAN_FALSE);
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &instruction.info,
                                           instruction.operand))) {
    return false;
  }
  if (instruction.mnemonic() == ZYDIS_MNEMONIC_CLZERO) add_cleared_line(instruction);
  // APX gives a new meaning to the bit by which Zydis knows the encoding of Knights Corner.
  return instruction.info.encoding != ZYDIS_INSTRUCTION_ENCODING_MVEX;
}

std::optional<Outline> outline_vector_instruction(std::span<const std::uint8_t> code) {
  const auto byte = [&](int at) -> int { return std::cmp_less(at, code.size()) ? code[at] : 0; };
  int at = 0;
  while (byte(at) == 0x67 || byte(at) == 0x64 || byte(at) == 0x2e || byte(at) == 0x3e) ++at;
  int map = 1;
  switch (byte(at)) {
    case 0xc5:
      at += 2;
      break;
    case 0xc4:
      map = byte(at + 1) & 0x1f;
      at += 3;
      break;
    case 0x62:
      map = byte(at + 1) & 7;
      at += 4;
      break;
    default:
      return std::nullopt;
  }
  // In the other maps the size of an immediate depends on the opcode.
  if (map != 1 && map != 2 && map != 3 && map != 5 && map != 6) return std::nullopt;
  const int opcode = byte(at++);
  const int mod = byte(at) >> 6;
  const int rm = byte(at++) & 7;

  Outline outline;
  const bool has_sib = mod != 3 && rm == 4;
  const bool no_base = mod == 0 && (has_sib ? byte(at) & 7 : rm) == 5;
  if (has_sib) ++at;
  if (no_base && !has_sib) outline.rip_displacement_at = at;
  if (mod == 2 || no_base) at += 4;
  if (mod == 1) at += 1;
  const bool shuffles_or_compares =
      (opcode >= 0x70 && opcode <= 0x73) || opcode == 0xc2 || (opcode >= 0xc4 && opcode <= 0xc6);
  if (map == 3 || (map == 1 && shuffles_or_compares)) ++at;
  if (at > ZYDIS_MAX_INSTRUCTION_LENGTH || std::cmp_greater(at, code.size())) return std::nullopt;
  outline.length = at;
  return outline;
}

}  // namespace rafter::isa::x86
