#include "coresim/operation.h"

#include <algorithm>

namespace rafter::coresim {

Operation::Operation(const Tables& tables, std::span<const std::uint8_t> code, std::uint64_t at)
    : place(at) {
  using Role = isa::Instruction::Role;
  const isa::Instruction instruction = isa::decode(code);
  length = instruction.length;
  flow = instruction.flow;
  cost = instruction.cost;
  timing = tables.timing_of(code.first(std::min<std::size_t>(length, code.size())));
  is_known = instruction.role != Role::unknown && cost.operation != isa::Operation::tile;
  isa::RegisterSet named = 0;
  for (const isa::Operand& operand : instruction.operands) {
    if (operand.kind == isa::Operand::Kind::in_register) named |= operand.base;
    if (!operand.reaches_memory) continue;
    accesses.push_back(operand);
    addressing |= operand.base | operand.index;
    loads = loads || (operand.moves_data && operand.is_read);
    stores = stores || operand.is_written;
    is_on_stack = is_on_stack || operand.kind == isa::Operand::Kind::stack ||
                  operand.kind == isa::Operand::Kind::frame;
  }
  written = instruction.use.written;
  data = instruction.use.read & (~addressing | (named & ~written));
  // A core follows the stack pointer through pushes, pops, calls and returns at no cost.
  if (!accesses.empty()) written &= ~instruction.stack_pointer;
  if (instruction.role == Role::fresh_value && timing.latency <= 1 && !loads) data = 0;
  has_vectors = (named & isa::vector_registers) != 0;
  converts_across =
      instruction.role == Role::fresh_value && has_vectors && (named & ~isa::vector_registers) != 0;
  is_compare = instruction.sets_flags && !has_vectors && !stores && timing.slots == 1;
  if (instruction.sets_flags) written |= flags;
  if (instruction.tests_flags) data |= flags;
}

void Pressure::add(const Operation& operation, double executions) {
  slots_ += executions * operation.timing.slots;
  for (const auto& [index, cycles] : operation.timing.ports) {
    groups_.resize(std::max<std::size_t>(groups_.size(), index + 1));
    Group& group = groups_[index];
    const double all = executions * cycles;
    group.cycles += all;
    if (operation.loads) group.of_loads += all;
    if (operation.stores) group.of_stores += all;
    if (operation.loads || operation.stores) group.of_accesses += all;
    if (operation.has_vectors) group.of_vectors += all;
  }
}

// A group is named after what nearly all of its users have in common.
Unit Pressure::busiest(double width) const {
  const auto group = std::ranges::max_element(groups_, {}, &Group::cycles);
  if (group == groups_.end() || group->cycles <= slots_ / width) return Unit::width;
  const double most = 0.95 * group->cycles;
  if (group->of_stores > most) return Unit::stores;
  if (group->of_loads > most) return Unit::loads;
  if (group->of_accesses > most) return Unit::accesses;
  return 2 * group->of_vectors > group->cycles ? Unit::vectors : Unit::integers;
}

}  // namespace rafter::coresim
