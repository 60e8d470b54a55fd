#include "runtime/translator/x86/assembler.h"

#include <cpuid.h>
#include <algorithm>
#include <array>
#include <bit>

#include "isa/x86/registers.h"

namespace rafter::runtime {
namespace {

int high_bit(int number) { return number >> 3 & 1; }
int mod_rm(int mod, int field, int other) { return mod << 6 | (field & 7) << 3 | (other & 7); }

}  // namespace

Register register_of(ZydisRegister name) {
  return static_cast<Register>(std::countr_zero(isa::x86::set_of(name) | 1U << no_register));
}

Memory memory_of(const isa::x86::Decoded& instruction, const ZydisDecodedOperand& operand,
                 std::uint64_t next) {
  Memory memory{
      .base = register_of(operand.mem.base),
      .index = register_of(operand.mem.index),
      .scale = std::max<std::uint8_t>(operand.mem.scale, 1),
      .displacement = static_cast<std::uint64_t>(operand.mem.disp.value),
      .segment = static_cast<std::uint8_t>(operand.mem.segment == ZYDIS_REGISTER_FS ? 0x64 : 0),
      .narrow = instruction.info.address_width == 32,
      .relative = operand.mem.base == ZYDIS_REGISTER_RIP || operand.mem.base == ZYDIS_REGISTER_EIP};
  if (memory.relative) memory.displacement += next;
  return memory;
}

void Assembler::bytes(Bytes list) {
  for (const int byte : list) *at_++ = static_cast<std::uint8_t>(byte);
}

std::uint8_t* Assembler::copy(std::span<const std::uint8_t> code) {
  std::memcpy(at_, code.data(), code.size());
  return std::exchange(at_, at_ + code.size());
}

void Assembler::pad(std::uint64_t count) {
  for (; count >= 8; count -= 8) bytes({0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0});
  if (count >= 5) {
    for (; count > 5; --count) bytes({0x66});
    return bytes({0x0f, 0x1f, 0x44, 0, 0});
  }
  for (; count > 1; --count) bytes({0x66});
  if (count == 1) bytes({0x90});
}

void Assembler::operand(int field, const Memory& memory) {
  if (memory.relative) {
    bytes({mod_rm(0, field, 5)});
    return value<std::uint32_t>(memory.displacement - (here() + 4));
  }
  const int scale = std::countr_zero(memory.scale);
  const int index = memory.index == no_register ? 4 : memory.index;
  if (memory.base == no_register) {
    bytes({mod_rm(0, field, 4), mod_rm(scale, index, 5)});
    return value<std::uint32_t>(memory.displacement);
  }
  const bool is_short = memory.displacement + 128 < 256;
  const int mod = memory.displacement == 0 && (memory.base & 7) != 5 ? 0 : is_short ? 1 : 2;
  if (memory.index != no_register || (memory.base & 7) == 4) {
    bytes({mod_rm(mod, field, 4), mod_rm(scale, index, memory.base)});
  } else {
    bytes({mod_rm(mod, field, memory.base)});
  }
  if (mod == 1) value<std::uint8_t>(memory.displacement);
  if (mod == 2) value<std::uint32_t>(memory.displacement);
}

void Assembler::prepare_jump(std::uint64_t size) {
  static const bool is_skylake = [] {
    std::array<unsigned, 4> words{};
    __cpuid(1, words[0], words[1], words[2], words[3]);
    const unsigned family = words[0] >> 8 & 15;
    const unsigned model = (words[0] >> 12 & 0xf0) | (words[0] >> 4 & 15);
    constexpr std::array<unsigned, 7> skylakes{0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6};
    return family == 6 && std::ranges::count(skylakes, model) != 0;
  }();
  if (is_skylake && here() % 32 + size >= 32) align(32);
}

void Assembler::instruction(Bytes opcode, int field, const Memory& memory, bool wide) {
  if (memory.segment != 0) bytes({memory.segment});
  if (memory.narrow) bytes({0x67});
  const int rex =
      (wide ? 8 : 0) | high_bit(field) << 2 | high_bit(memory.index) << 1 | high_bit(memory.base);
  if (rex != 0) bytes({0x40 | rex});
  bytes(opcode);
  operand(field, memory);
}

void Assembler::instruction(Bytes opcode, int field, Register other, bool wide) {
  bytes({0x40 | (wide ? 8 : 0) | high_bit(field) << 2 | high_bit(other)});
  bytes(opcode);
  bytes({mod_rm(3, field, other)});
}

void Assembler::vex(Vex form, int opcode, int field, int other) {
  bytes({0xc4, (0xe0 ^ high_bit(field) << 7 ^ high_bit(other) << 5) | form.map,
         (form.wide ? 0xf8 : 0x78) | (form.long_vector ? 4 : 0) | form.prefix, opcode,
         mod_rm(3, field, other)});
}

void Assembler::vex_slot(Vex form, int opcode, int field, int offset) {
  bytes({0x65});
  vex(form, opcode, field, 0);
  --at_;
  operand(field, slot(offset));
}

void Assembler::load_constant(Register to, std::uint64_t constant) {
  if (constant + 0x8000'0000 <= UINT32_MAX) {
    instruction({0xc7}, 0, to);
    return value<std::uint32_t>(constant);
  }
  bytes({0x48 | high_bit(to), 0xb8 | (to & 7)});
  value(constant);
}

void Assembler::store_constant(const Memory& to, std::int32_t constant, bool wide) {
  instruction({0xc7}, 0, to, wide);
  value(constant);
}

void Assembler::save_flags(int kept_in) {
  store(slot(kept_in), rax);
  bytes({0x9f, 0x0f, 0x90, 0xc0});  // lahf; seto al
}

void Assembler::restore_flags(int kept_in) {
  bytes({0x04, 0x7f, 0x9e});  // add al, 127, which overflows if al is 1; sahf
  load(rax, slot(kept_in));
}

std::uint64_t Assembler::relative(Bytes opcode, std::uint64_t target) {
  prepare_jump(opcode.size() + 4);
  if (const std::uint64_t left = -(here() + opcode.size()) % 64; left < 4) pad(left);
  bytes(opcode);
  value<std::uint32_t>(target - (here() + 4));
  return here() - 4;
}

std::uint64_t Assembler::jump(std::uint64_t target) { return relative({0xe9}, target); }

std::uint64_t Assembler::branch(int condition, std::uint64_t target) {
  return relative({0x0f, 0x80 | condition}, target);
}

void Assembler::redirect(std::uint64_t displacement, std::uint64_t target) {
  const auto distance = static_cast<std::int32_t>(target - (displacement + 4));
  asm volatile("movl %1, (%0)" : : "r"(displacement), "r"(distance) : "memory");
}

void Assembler::fixed_branch(int condition, std::uint64_t target) {
  prepare_jump(6);
  bytes({0x0f, 0x80 | condition});
  value<std::uint32_t>(target - (here() + 4));
}

void Assembler::branch_back(int condition, std::uint64_t target) {
  if (here() + 2 - target > 128) return fixed_branch(condition, target);
  bytes({0x70 | condition, static_cast<int>(target - (here() + 2))});
}

void Assembler::call(std::uint64_t target) {
  bytes({0xe8});
  value<std::uint32_t>(target - (here() + 4));
}

void Assembler::jump_far(std::uint64_t target) {
  pad(-(here() + 6) % 8);
  jump_through(absolute(here() + 6));
  value(target);
}

std::uint8_t* Assembler::short_branch(int opcode) {
  bytes({opcode, 0});
  return at_ - 1;
}

void Assembler::land(std::uint8_t* short_displacement) const {
  *short_displacement = static_cast<std::uint8_t>(at_ - short_displacement - 1);
}

}  // namespace rafter::runtime
