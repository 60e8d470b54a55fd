#include "record/attribution/code_traits.h"

#include <algorithm>

#include "base/text.h"
#include "isa/cost.h"

namespace rafter::record {
namespace {

constexpr isa::RegisterSet vector_registers = 0xffff'ffffUL << 16;

std::optional<isa::Instruction> instruction_at(const symbols::Module& module,
                                               std::uint64_t offset) {
  isa::Instruction instruction;
  if (offset >= module.bytes().size() || !isa::decode(module.bytes().subspan(offset), instruction))
    return std::nullopt;
  return instruction;
}

// GCC records its flags, and the last -O counts. Nothing for a compiler that does not say.
std::optional<bool> says_unoptimised(const std::string& producer) {
  std::optional<bool> unoptimised;
  if (producer.starts_with("GNU ") && has(producer, " -") && !producer.starts_with("GNU GIMPLE"))
    unoptimised = true;
  for (const std::string_view flag : words_of(producer)) {
    if (flag.starts_with("-O")) unoptimised = flag == "-O0";
  }
  return unoptimised;
}

bool only_clears(const isa::Instruction& instruction) {
  const int count = instruction.info.operand_count_visible;
  const ZydisDecodedOperand* last = instruction.operand + count - 2;
  return has(ZydisMnemonicGetString(instruction.mnemonic()), "xor") && count >= 2 &&
         last[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
         last[1].type == ZYDIS_OPERAND_TYPE_REGISTER && last[0].reg.value == last[1].reg.value;
}

// The digits of an FMA's name say which operand is added: the last of them.
isa::RegisterSet factors_of(const isa::Instruction& instruction) {
  const std::string_view name = ZydisMnemonicGetString(instruction.mnemonic());
  const int addend = has(name, "231") ? 0 : has(name, "132") ? 1 : 2;
  isa::RegisterSet factors = 0;
  int position = 0;
  for (const ZydisDecodedOperand& operand :
       instruction.operands().first(instruction.info.operand_count_visible)) {
    const bool is_register = operand.type == ZYDIS_OPERAND_TYPE_REGISTER;
    if (is_register && isa::set_of(operand.reg.value) == 0) continue;  // a mask
    if (position++ != addend && is_register) factors |= isa::set_of(operand.reg.value);
  }
  return factors;
}

// Follows one register through a trip. A sum that is only added to is a reduction.
Carry carry_of(const std::vector<isa::Instruction>& trip, isa::RegisterSet carried) {
  isa::RegisterSet marked = carried;
  bool is_computed = false;
  bool is_only_summed = true;
  for (const isa::Instruction& instruction : trip) {
    isa::RegisterUse use = isa::register_use(instruction);
    const ZydisInstructionCategory category = instruction.info.meta.category;
    if (only_clears(instruction) || category == ZYDIS_CATEGORY_CONVERT) use.read &= ~use.written;
    if ((use.read & marked) != 0) {
      const isa::Operation operation = isa::cost_of(instruction).operation;
      const bool sums =
          operation == isa::Operation::add ||
          (operation == isa::Operation::fma && (factors_of(instruction) & marked) == 0);
      is_computed = is_computed || operation != isa::Operation::none;
      if (operation != isa::Operation::none && !sums) is_only_summed = false;
    }
    marked = use.spread(marked) & vector_registers;
  }
  if ((marked & carried) == 0 || !is_computed) return Carry::nothing;
  return is_only_summed ? Carry::reduction : Carry::dependence;
}

// A running sum that goes to another address on each trip is a prefix sum, and no reduction.
bool stores_running_value(const std::vector<isa::Instruction>& trip, isa::RegisterSet carried,
                          isa::RegisterSet written) {
  return std::ranges::any_of(trip, [&](const isa::Instruction& instruction) {
    const isa::RegisterUse use = isa::register_use(instruction);
    return isa::cost_of(instruction).store_bits != 0 && (use.read & carried) != 0 &&
           (use.addressing & written) != 0;
  });
}

}  // namespace

CodeTraits traits_of(symbols::Module& module, const FunctionBody& body) {
  CodeTraits traits{.is_users = !module.belongs_to_system() && !has(module.path(), "-packages/")};
  if (!body.counted) return traits;
  const std::string producer = module.producer_at(body.operations.front().offset);
  if (!producer.empty()) traits.compiler = producer;
  double all = 0;
  double in_frame = 0;
  double arithmetic = 0;
  double legacy = 0;
  for (std::size_t at = 0; at < body.operations.size(); ++at) {
    const auto instruction = instruction_at(module, body.operations[at].offset);
    if (!instruction) continue;
    const auto executions = static_cast<double>(body.statements[at].executions);
    all += executions;
    for (const ZydisDecodedOperand& operand : instruction->operands()) {
      if (isa::moves_data(*instruction, operand) && operand.mem.base == ZYDIS_REGISTER_RBP &&
          operand.mem.index == ZYDIS_REGISTER_NONE && operand.mem.disp.value < 0) {
        in_frame += executions;
      }
    }
    if (const isa::Cost cost = isa::cost_of(*instruction);
        cost.operation != isa::Operation::none && cost.precision != isa::Precision::x87) {
      arithmetic += executions;
      if (instruction->info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY) legacy += executions;
    }
  }
  // Unoptimised code keeps every variable in its frame.
  traits.unoptimised = says_unoptimised(producer).value_or(in_frame > 0.33 * all);
  traits.sse_only = legacy > 0.9 * arithmetic;
  return traits;
}

void add_loop_traits(symbols::Module& module, const FunctionBody& body,
                     const std::vector<int>& parts, CodeTraits& traits) {
  const symbols::FlowGraph& graph = body.graph;
  if (!body.counted || parts.empty()) return;
  const auto trips_of = [&](int loop) {
    return body.statements[graph.blocks[graph.loops[loop].header].first].executions;
  };
  const int loop = *std::ranges::max_element(parts, {}, trips_of);
  std::vector<int> blocks = graph.loops[loop].blocks;
  std::ranges::rotate(blocks, std::ranges::find(blocks, graph.loops[loop].header));
  std::vector<isa::Instruction> trip;
  isa::RegisterSet written = 0;
  for (const int index : blocks) {
    for (int at = graph.blocks[index].first; at <= graph.blocks[index].last; ++at) {
      const auto instruction = instruction_at(module, body.operations[at].offset);
      if (!instruction || 2 * body.statements[at].executions < trips_of(loop)) continue;
      traits.calls = traits.calls || instruction->flow() == isa::Flow::call ||
                     instruction->flow() == isa::Flow::indirect_call;
      written |= body.statements[at].use.written;
      trip.push_back(*instruction);
    }
  }
  constexpr std::size_t longest_trip = 1500;
  for (isa::RegisterSet left = written & vector_registers;
       left != 0 && trip.size() <= longest_trip && !traits.calls; left &= left - 1) {
    const isa::RegisterSet carried = left & -left;
    const Carry carry = carry_of(trip, carried);
    traits.carry = std::max(
        traits.carry, carry == Carry::reduction && stores_running_value(trip, carried, written)
                          ? Carry::dependence
                          : carry);
  }
}

}  // namespace rafter::record
