#include "symbols/polling.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

namespace rafter::symbols {
namespace {

using isa::RegisterSet;
using Role = isa::Instruction::Role;

// Follows where the values that a cycle's branches test come from.
class Tests {
 public:
  void run(const isa::Instruction& instruction) {
    const isa::RegisterUse& use = instruction.use;
    const bool reads_memory = instruction.cost.load_bits != 0;
    const bool is_polled = reads_memory || (use.read & polled_) != 0;
    if (instruction.flow == isa::Flow::branch) {
      polls = polls || flags_ == Flags::polled;
      settles_itself = settles_itself || flags_ == Flags::own;
    }
    if (instruction.sets_flags) {
      const bool is_own = is_polled ? compares_with_own(instruction) : (use.read & own_) != 0;
      flags_ = is_own ? Flags::own : is_polled ? Flags::polled : Flags::constant;
    }
    const bool takes_flags = instruction.tests_flags && flags_ == Flags::polled;
    const bool reads_clock = instruction.role == Role::reads_clock;
    const RegisterSet from_outside = is_polled || takes_flags || reads_clock ? use.written : 0;
    polled_ = (polled_ & ~use.written) | from_outside;
    own_ = (own_ | use.written) & ~from_outside;
    std::erase_if(copies_, [&](const auto& copy) { return (copy.first & use.written) != 0; });
    if (instruction.role != Role::move) return;
    if (const auto source = place_of(instruction.operands[1])) copies_[use.written] = *source;
  }

  bool polls = false;           // a branch depends on what was loaded
  bool settles_itself = false;  // a branch depends on what the cycle did before

 private:
  enum class Flags { constant, polled, own };
  using Place = std::tuple<isa::Operand::Kind, RegisterSet, RegisterSet, std::int64_t>;

  // Where in memory the operand's value is, or was just loaded from.
  std::optional<Place> place_of(const isa::Operand& operand) const {
    if (operand.is_in_memory())
      return Place{operand.kind, operand.base, operand.index, operand.displacement};
    const auto copy = operand.kind == isa::Operand::Kind::in_register ? copies_.find(operand.base)
                                                                      : copies_.end();
    return copy != copies_.end() ? std::optional(copy->second) : std::nullopt;
  }

  // With a value that the cycle chose, or with an earlier reading of the same place: the reader of
  // a sequence lock goes round only when memory has changed.
  bool compares_with_own(const isa::Instruction& instruction) const {
    if (instruction.role != Role::compare) return false;
    const auto sides = std::span(instruction.operands).first(2);
    return (place_of(sides[0]) && place_of(sides[0]) == place_of(sides[1])) ||
           std::ranges::any_of(sides, [&](const isa::Operand& side) {
             return !side.is_in_memory() && (side.base & own_) != 0;
           });
  }

  RegisterSet polled_ = 0;
  RegisterSet own_ = 0;  // set by the cycle, and not from memory
  std::map<RegisterSet, Place> copies_;
  Flags flags_ = Flags::constant;
};

}  // namespace

bool only_polls(std::span<const isa::Instruction> cycle) {
  const auto stores = [](const isa::Instruction& each) { return each.cost.store_bits != 0; };
  if (std::ranges::any_of(cycle, stores)) return false;
  Tests tests;
  // The last trip sees all that earlier ones leave, wherever the cycle is entered.
  for (int trip = 0; trip < 3; ++trip) {
    tests.polls = tests.settles_itself = false;
    for (const isa::Instruction& instruction : cycle) tests.run(instruction);
  }
  return tests.polls && !tests.settles_itself;
}

}  // namespace rafter::symbols
