// Writes the few x86-64 instructions that instrumentation is made of.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>

#include "isa/x86/decoded.h"
#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

struct Memory {
  Register base = no_register;
  Register index = no_register;
  std::uint8_t scale = 1;
  std::uint64_t displacement = 0;
  std::uint8_t segment = 0;  // a prefix
  bool narrow = false;       // the address is 32 bits wide
  bool relative = false;     // `displacement` is an address, to be reached from %rip
};

inline Memory slot(std::uint64_t offset) { return {.displacement = offset, .segment = 0x65}; }
inline Memory counter(wire::CounterId id) { return slot(GS_COUNTERS + 8 * std::uint64_t{id}); }
inline Memory absolute(std::uint64_t address) {
  return {.displacement = address, .relative = true};
}
inline Memory at(Register base, std::uint64_t offset = 0) {
  return {.base = base, .displacement = offset};
}

// `no_register` unless it is a general register.
Register register_of(ZydisRegister name);
// The operand of an instruction that ends at `next`. A vector index is left out.
Memory memory_of(const isa::x86::Decoded& instruction, const ZydisDecodedOperand& operand,
                 std::uint64_t next);

class Assembler {
 public:
  using Bytes = std::initializer_list<int>;
  static constexpr int jrcxz = 0xe3;
  static constexpr int not_equal = 5;
  static constexpr int above = 7;
  static constexpr int sign = 8;
  static constexpr int not_sign = 9;
  static constexpr int greater = 15;

  explicit Assembler(std::uint64_t start) : at_(pointer_to<std::uint8_t>(start)) {}

  std::uint64_t here() const { return address_of(at_); }
  bool reaches(std::uint64_t address) const { return address - here() + 0x7fff'0000 < 0xfffe'0000; }

  void bytes(Bytes list);
  std::uint8_t* copy(std::span<const std::uint8_t> code);
  template <class Value>
  void value(Value number) {
    std::memcpy(at_, &number, sizeof number);
    at_ += sizeof number;
  }
  void pad(std::uint64_t count);
  void align(std::uint64_t boundary) { pad(-here() % boundary); }

  // Before a jump, or a pair that fuses with one, of `size` bytes. Processors of the Skylake family
  // decode a line anew each time if a jump in it crosses or ends on a 32-byte boundary.
  void prepare_jump(std::uint64_t size);

  // `field` is a register, or the opcode's extension. No immediate may follow a relative operand.
  void instruction(Bytes opcode, int field, const Memory& memory, bool wide = true);
  void instruction(Bytes opcode, int field, Register other, bool wide = true);
  // The three-byte VEX prefix and the opcode. `prefix` is 1 for 66, 2 for F3 and 3 for F2.
  struct Vex {
    int map = 1;
    int prefix = 0;
    bool long_vector = false;
    bool wide = false;
  };
  void vex(Vex form, int opcode, int field, int other);
  void vex_slot(Vex form, int opcode, int field, int offset);

  void load(Register to, const Memory& from) { instruction({0x8b}, to, from); }
  void store(const Memory& to, Register from) { instruction({0x89}, from, to); }
  void lea(Register to, const Memory& from) { instruction({0x8d}, to, from); }
  void load_constant(Register to, std::uint64_t constant);
  void store_constant(const Memory& to, std::int32_t constant, bool wide = true);

  // Through rax, whose value is kept in a slot meanwhile. A visit to the runtime overwrites GS_RAX.
  void save_flags(int kept_in = GS_RAX);
  void restore_flags(int kept_in = GS_RAX);

  // Both return the address of the displacement, which one store can change while the code runs.
  std::uint64_t jump(std::uint64_t target);
  std::uint64_t branch(int condition, std::uint64_t target);
  static void redirect(std::uint64_t displacement, std::uint64_t target);
  void fixed_branch(int condition, std::uint64_t target);
  void branch_back(int condition, std::uint64_t target);  // in two bytes, if they reach
  void call(std::uint64_t target);
  void jump_through(const Memory& pointer) { instruction({0xff}, 4, pointer, false); }
  void jump_far(std::uint64_t target);
  std::uint8_t* short_branch(int opcode);
  void land(std::uint8_t* short_displacement) const;

 private:
  void operand(int field, const Memory& memory);
  std::uint64_t relative(Bytes opcode, std::uint64_t target);

  std::uint8_t* at_;
};

}  // namespace rafter::runtime
