// One instruction of an NVIDIA GPU, from its text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rafter::sass {

// R0 to R254, then the uniform registers, the predicates and the uniform predicates. Beyond them
// are the words of the stack frame, so that a value is followed through a spill.
using Register = int;
inline constexpr Register stack_pointer = 1;
inline constexpr Register first_uniform = 256;
inline constexpr Register first_predicate = 512;
inline constexpr Register first_stack_word = 1024;

struct Operand {
  enum class Kind { other, in_register, number, constant, address };
  Kind kind = Kind::other;
  std::vector<Register> registers;  // the first of each pair; none for RZ
  std::int64_t value = 0;           // a number, or the offset in a constant bank or an address
  int bank = 0;
  bool is_negated = false;
  bool is_predicate = false;
};

enum class Space { none, global, shared, local, constant, generic };

struct Instruction {
  std::string opcode;     // "LDG"
  std::string modifiers;  // ".E.64."
  bool is_guarded = false;
  std::vector<Operand> sources;
  std::vector<Register> written;
  std::vector<Register> read;
  std::string special;  // the special register that it reads: "SR_TID.X"

  Space space = Space::none;
  bool loads = false;
  bool stores = false;
  int bytes = 4;  // for each thread

  bool has(std::string_view modifier) const;
  const Operand* address() const;               // null unless it loads or stores
  std::optional<std::uint64_t> target() const;  // of a branch or a call
};

// Text that is no instruction gives one that does nothing.
Instruction parse(std::string_view text);

}  // namespace rafter::sass
