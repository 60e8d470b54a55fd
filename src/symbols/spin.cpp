#include "symbols/spin.h"

#include <algorithm>
#include <vector>

#include "isa/cost.h"
#include "isa/registers.h"

namespace rafter::symbols {
namespace {

constexpr std::size_t longest_cycle = 40;
constexpr int most_steps = 400;

struct Step {
  std::uint64_t offset = 0;
  isa::RegisterUse use;
  bool pauses = false;
  bool loads = false;
  bool stores = false;
};

// Whether a value is handed on from each trip to the next, as a counter or a pointer is.
bool makes_progress(const std::vector<Step>& cycle) {
  isa::RegisterSet inherited = 0;
  for (const Step& step : cycle) inherited |= step.use.written;
  for (int trip = 0; trip < 3; ++trip) {
    for (const Step& step : cycle) inherited = step.use.spread(inherited);
  }
  return inherited != 0;
}

bool is_waiting(const std::vector<Step>& cycle) {
  if (std::ranges::any_of(cycle, &Step::pauses)) return true;
  return std::ranges::any_of(cycle, &Step::loads) && std::ranges::none_of(cycle, &Step::stores) &&
         !makes_progress(cycle);
}

bool stores_beyond_stack(const isa::Instruction& instruction) {
  return std::ranges::any_of(instruction.operands(), [&](const ZydisDecodedOperand& operand) {
    return isa::moves_data(instruction, operand) && operand.mem.base != ZYDIS_REGISTER_RSP &&
           (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  });
}

struct Search {
  std::span<const std::uint8_t> code;
  const std::function<bool(std::uint64_t)>& calls_yield;
  std::vector<Step> path;
  int steps = 0;

  bool closes_from(std::uint64_t offset) {
    if (const auto seen = std::ranges::find(path, offset, &Step::offset); seen != path.end()) {
      return seen == path.begin() && is_waiting(path);
    }
    isa::Instruction instruction;
    if (path.size() == longest_cycle || ++steps > most_steps || offset >= code.size() ||
        !isa::decode(code.subspan(offset), instruction)) {
      return false;
    }
    const isa::Cost cost = isa::cost_of(instruction);
    const isa::Flow flow = instruction.flow();
    const bool yields =
        (flow == isa::Flow::call || flow == isa::Flow::indirect_call) && calls_yield(offset);
    if (cost.operation != isa::Operation::none || stores_beyond_stack(instruction)) return false;
    const ZydisMnemonic mnemonic = instruction.mnemonic();
    path.push_back({offset, isa::register_use(instruction),
                    yields || mnemonic == ZYDIS_MNEMONIC_PAUSE ||
                        mnemonic == ZYDIS_MNEMONIC_TPAUSE || mnemonic == ZYDIS_MNEMONIC_UMWAIT,
                    cost.load_bits != 0, cost.store_bits != 0});
    const bool jumps = flow == isa::Flow::branch || flow == isa::Flow::jump;
    const bool goes_on = flow == isa::Flow::branch || flow == isa::Flow::next || yields;
    const bool found = (jumps && closes_from(instruction.target(offset))) ||
                       (goes_on && closes_from(offset + instruction.info.length));
    path.pop_back();
    return found;
  }
};

}  // namespace

bool lies_on_spin_cycle(std::span<const std::uint8_t> code, std::uint64_t offset,
                        const std::function<bool(std::uint64_t)>& calls_yield) {
  return Search{code, calls_yield}.closes_from(offset);
}

}  // namespace rafter::symbols
