#include "attribute/code/code_traits.h"

#include <algorithm>

#include "base/text.h"
#include "isa/instruction.h"

namespace rafter::attribute {
namespace {

using isa::vector_registers;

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

// Follows one register through a trip. A sum that is only added to is a reduction.
Carry carry_of(const std::vector<isa::Instruction>& trip, isa::RegisterSet carried) {
  isa::RegisterSet marked = carried;
  bool is_computed = false;
  bool is_only_summed = true;
  for (const isa::Instruction& instruction : trip) {
    isa::RegisterUse use = instruction.use;
    if (instruction.role == isa::Instruction::Role::fresh_value) use.read &= ~use.written;
    if ((use.read & marked) != 0) {
      const isa::Operation operation = instruction.cost.operation;
      const bool sums = operation == isa::Operation::add ||
                        (operation == isa::Operation::fma && (instruction.factors & marked) == 0);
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
    const isa::RegisterUse& use = instruction.use;
    return instruction.cost.store_bits != 0 && (use.read & carried) != 0 &&
           (use.addressing & written) != 0;
  });
}

}  // namespace

CodeTraits traits_of(symbols::Module& module, const FunctionBody& body) {
  CodeTraits traits{.is_users = !module.is_library() && module.file() != nullptr};
  if (!body.counted) return traits;
  const std::string producer = module.producer_at(body.operations.front().offset);
  if (!producer.empty()) traits.compiler = producer;
  double all = 0;
  double in_frame = 0;
  double arithmetic = 0;
  double legacy = 0;
  for (std::size_t at = 0; at < body.operations.size(); ++at) {
    const isa::Instruction instruction = isa::decode(module.bytes(), body.operations[at].offset);
    const auto executions = static_cast<double>(body.statements[at].executions);
    all += executions;
    for (const isa::Operand& operand : instruction.operands) {
      if (operand.moves_data && operand.kind == isa::Operand::Kind::frame) in_frame += executions;
    }
    if (instruction.cost.operation != isa::Operation::none &&
        instruction.cost.precision != isa::Precision::x87) {
      arithmetic += executions;
      if (instruction.is_dated) legacy += executions;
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
      const isa::Instruction instruction = isa::decode(module.bytes(), body.operations[at].offset);
      if (2 * body.statements[at].executions < trips_of(loop)) continue;
      traits.calls = traits.calls || instruction.flow == isa::Flow::call ||
                     instruction.flow == isa::Flow::indirect_call;
      written |= body.statements[at].use.written;
      trip.push_back(instruction);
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

}  // namespace rafter::attribute
