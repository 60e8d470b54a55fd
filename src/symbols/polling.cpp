#include "symbols/polling.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>

#include "isa/cost.h"
#include "isa/registers.h"

namespace rafter::symbols {
namespace {

using isa::RegisterSet;

// Follows where the values that a cycle's branches test come from.
class Tests {
 public:
  void run(const isa::Instruction& instruction) {
    const isa::RegisterUse use = isa::register_use(instruction);
    const bool reads_memory = isa::cost_of(instruction).load_bits != 0;
    const bool is_polled = reads_memory || (use.read & polled_) != 0;
    if (instruction.flow() == isa::Flow::branch) {
      polls = polls || flags_ == Flags::polled;
      settles_itself = settles_itself || flags_ == Flags::own;
    }
    if (const ZydisAccessedFlags* flags = instruction.info.cpu_flags;
        flags != nullptr && flags->modified != 0) {
      const bool is_own = is_polled ? compares_with_own(instruction) : (use.read & own_) != 0;
      flags_ = is_own ? Flags::own : is_polled ? Flags::polled : Flags::constant;
    }
    // `sete` and its like.
    const bool takes_flags = instruction.info.cpu_flags != nullptr &&
                             instruction.info.cpu_flags->tested != 0 && flags_ == Flags::polled;
    const bool reads_clock = instruction.mnemonic() == ZYDIS_MNEMONIC_RDTSC ||
                             instruction.mnemonic() == ZYDIS_MNEMONIC_RDTSCP;
    const RegisterSet from_outside = is_polled || takes_flags || reads_clock ? use.written : 0;
    polled_ = (polled_ & ~use.written) | from_outside;
    own_ = (own_ | use.written) & ~from_outside;
    std::erase_if(copies_, [&](const auto& copy) { return (copy.first & use.written) != 0; });
    if (instruction.mnemonic() != ZYDIS_MNEMONIC_MOV) return;
    if (const auto source = place_of(instruction.operand[1])) copies_[use.written] = *source;
  }

  bool polls = false;           // a branch depends on what was loaded
  bool settles_itself = false;  // a branch depends on what the cycle did before

 private:
  enum class Flags { constant, polled, own };
  using Place = std::tuple<ZydisRegister, ZydisRegister, std::int64_t>;

  // Where in memory the operand's value is, or was just loaded from.
  std::optional<Place> place_of(const ZydisDecodedOperand& operand) const {
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY)
      return Place{operand.mem.base, operand.mem.index, operand.mem.disp.value};
    const auto copy = operand.type == ZYDIS_OPERAND_TYPE_REGISTER
                          ? copies_.find(isa::set_of(operand.reg.value))
                          : copies_.end();
    return copy != copies_.end() ? std::optional(copy->second) : std::nullopt;
  }

  // With a value that the cycle chose, or with an earlier reading of the same place: the reader of
  // a sequence lock goes round only when memory has changed.
  bool compares_with_own(const isa::Instruction& instruction) const {
    if (instruction.mnemonic() != ZYDIS_MNEMONIC_CMP) return false;
    const auto sides = instruction.operands().first(2);
    return (place_of(sides[0]) && place_of(sides[0]) == place_of(sides[1])) ||
           std::ranges::any_of(sides, [&](const ZydisDecodedOperand& side) {
             return side.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                    (isa::set_of(side.reg.value) & own_) != 0;
           });
  }

  RegisterSet polled_ = 0;
  RegisterSet own_ = 0;  // set by the cycle, and not from memory
  std::map<RegisterSet, Place> copies_;
  Flags flags_ = Flags::constant;
};

}  // namespace

bool only_polls(std::span<const isa::Instruction> cycle) {
  const auto stores = [](const isa::Instruction& each) {
    return isa::cost_of(each).store_bits != 0;
  };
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
