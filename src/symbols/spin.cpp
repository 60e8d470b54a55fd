#include "symbols/spin.h"

#include <algorithm>

#include "isa/instruction.h"
#include "symbols/polling.h"

namespace rafter::symbols {
namespace {

constexpr std::size_t longest_cycle = 40;
constexpr int most_steps = 400;

bool stores_beyond_stack(const isa::Instruction& instruction) {
  return std::ranges::any_of(instruction.operands, [](const isa::Operand& operand) {
    return operand.moves_data && operand.is_written && operand.kind != isa::Operand::Kind::stack;
  });
}

}  // namespace

SpinWaits::Node& SpinWaits::node_at(std::uint64_t offset) {
  const auto [entry, added] = nodes_.try_emplace(offset);
  Node& node = entry->second;
  if (!added) return node;
  using Role = isa::Instruction::Role;
  const isa::Instruction instruction = isa::decode(code_, offset);
  if (instruction.role == Role::unknown || instruction.cost.operation != isa::Operation::none ||
      stores_beyond_stack(instruction))
    return node;
  const isa::Flow flow = instruction.flow;
  const bool yields =
      (flow == isa::Flow::call || flow == isa::Flow::indirect_call) && calls_yield_(offset);
  return node = {.target = instruction.target(offset),
                 .length = instruction.length,
                 .jumps = flow == isa::Flow::branch || flow == isa::Flow::jump,
                 .goes_on = flow == isa::Flow::branch || flow == isa::Flow::next || yields,
                 .pauses = yields || instruction.role == Role::pause,
                 .use = instruction.use};
}

// Whether a value is handed on from each trip to the next, as a counter or a pointer is.
bool SpinWaits::makes_progress() const {
  isa::RegisterSet inherited = 0;
  for (const Step& step : path_) inherited |= step.node->use.written;
  for (int trip = 0; trip < 3; ++trip) {
    for (const Step& step : path_) inherited = step.node->use.spread(inherited);
  }
  return inherited != 0;
}

bool SpinWaits::is_waiting() const {
  if (std::ranges::any_of(path_, [](const Step& step) { return step.node->pauses; })) return true;
  if (makes_progress()) return false;
  std::vector<isa::Instruction> cycle;
  cycle.reserve(path_.size());
  for (const Step& step : path_) cycle.push_back(isa::decode(code_, step.offset));
  return only_polls(cycle);
}

bool SpinWaits::closes_from(std::uint64_t offset) {
  if (const auto seen = std::ranges::find(path_, offset, &Step::offset); seen != path_.end())
    return seen == path_.begin() && is_waiting();
  if (path_.size() == longest_cycle || ++steps_ > most_steps) return false;
  Node& node = node_at(offset);
  if (node.leads_nowhere()) return false;
  path_.push_back({offset, &node});
  const bool found = (node.jumps && closes_from(node.target)) ||
                     (node.goes_on && closes_from(offset + node.length));
  path_.pop_back();
  // Most code soon comes to a store, a call or a return, and need not be searched again.
  const auto is_dead_end = [&](std::uint64_t next) {
    const auto known = nodes_.find(next);
    return known != nodes_.end() && known->second.leads_nowhere();
  };
  if (node.jumps && is_dead_end(node.target)) node.jumps = false;
  if (node.goes_on && is_dead_end(offset + node.length)) node.goes_on = false;
  return found;
}

bool SpinWaits::has(std::uint64_t offset) {
  Node& node = node_at(offset);
  steps_ = 0;
  if (!node.waits) node.waits = closes_from(offset);
  return *node.waits;
}

}  // namespace rafter::symbols
