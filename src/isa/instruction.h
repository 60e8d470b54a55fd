// A decoded instruction, in terms that hold for any instruction set. Each has a folder that fills
// them in.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "isa/cost.h"

namespace rafter::isa {

// On any other host, programs are AArch64's, of which only the flow of control is decoded.
#ifdef __x86_64__
inline constexpr bool host_is_x86 = true;
#else
inline constexpr bool host_is_x86 = false;
#endif

// Where control goes after an instruction.
enum class Flow { next, branch, jump, indirect_jump, call, indirect_call, ret, system_call, stop };

// One bit for each general register, and then for each vector register.
using RegisterSet = std::uint64_t;
inline constexpr int first_vector_register = 32;
inline constexpr RegisterSet vector_registers = ~RegisterSet{0} << first_vector_register;

struct RegisterUse {
  RegisterSet read = 0;  // also to form addresses, and those that are only partly written
  RegisterSet written = 0;
  RegisterSet addressing = 0;  // of memory operands, and of addresses that are only computed

  // The registers whose values derive from `marked` once the instruction has run.
  RegisterSet spread(RegisterSet marked) const {
    return (read & marked) != 0 ? marked | written : marked & ~written;
  }
};

struct Operand {
  enum class Kind : std::uint8_t {
    other,
    in_register,
    // The rest lie in memory.
    computed,
    stack,     // by the stack pointer
    frame,     // at a fixed distance below the register that may be the frame pointer
    relative,  // to the end of the instruction
    absolute,
    of_thread,  // by the thread pointer
  };
  Kind kind = Kind::other;
  bool moves_data = false;  // as the operand of a prefetch, or of a mere computation, does not
  bool is_written = false;
  RegisterSet base = 0;  // or the register itself
  RegisterSet index = 0;
  std::int64_t displacement = 0;
  bool is_read = false;
  bool reaches_memory = false;  // it moves data, or is prefetched
  bool is_scattered = false;    // each lane has an address of its own
  std::uint16_t bytes = 0;

  bool is_in_memory() const { return kind >= Kind::computed; }
};

struct Instruction {
  // What the analyses need to tell apart, beyond its cost and its flow.
  enum class Role : std::uint8_t {
    other,
    move,         // of its second operand to its first
    compare,      // of its first two
    fresh_value,  // it clears or converts, and the old value of its result does not matter
    pause,
    reads_clock,
    unknown,  // to the decoder, so that only its length holds
  };

  Role role = Role::other;
  Flow flow = Flow::next;
  std::uint8_t length = 1;
  std::uint8_t distance_bytes = 0;  // at its end, if it is a direct branch, jump or call
  std::uint8_t deciding_bytes = 1;  // at its start, of which all but distances and places follow
  std::int64_t distance = 0;        // from its end to its target
  bool works = false;               // it touches memory, or does arithmetic
  bool streams = false;             // it stores past the caches
  bool is_dated = false;            // its encoding cannot name the widest vectors
  bool sets_flags = false;
  bool tests_flags = false;
  Cost cost;
  std::uint16_t integer_operations = 0;  // in vectors, beside those that `cost` has as int8
  RegisterUse use;
  RegisterSet stack_pointer = 0;
  RegisterSet factors = 0;           // of a fused multiply-add
  std::array<Operand, 10> operands;  // hidden ones too

  // Of a branch, jump or call that lies at `address`.
  std::uint64_t target(std::uint64_t address) const { return address + length + distance; }
};

// These two take the instruction at `offset` to be of the host's instruction set.
Instruction decode(std::span<const std::uint8_t> code, std::uint64_t offset = 0);
// Empty if there is no disassembler.
std::string disassemble(std::span<const std::uint8_t> code, std::uint64_t offset);

}  // namespace rafter::isa
