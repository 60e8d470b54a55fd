#include "attribute/code/function_body.h"

#include <algorithm>

#include "model/authorship.h"

namespace rafter::attribute {

using symbols::FlowGraph;

std::vector<symbols::Frame> MarkedFrames::operator()(symbols::Module& module,
                                                     std::uint64_t offset) {
  std::vector<symbols::Frame> frames = module.frames_at(offset);
  for (symbols::Frame& frame : frames) {
    if (frame.declared_file.empty()) {
      frame.is_users = !is_library_source(frame.file);
      continue;
    }
    const auto [verdict, added] = by_copy_.try_emplace(frame.copy);
    if (added) verdict->second = !is_library_code(frame.name, frame.declared_file);
    frame.is_users = verdict->second;
  }
  return frames;
}

FunctionBody::FunctionBody(symbols::Module& module, const symbols::Function& function,
                           std::span<const Observed> observed)
    : counted(std::ranges::any_of(observed, &Observed::counts)) {
  MarkedFrames frames_at;
  const auto add = [&](std::uint64_t offset, const collect::InstructionCounts* counts) {
    const isa::Instruction instruction = isa::decode(module.bytes(), offset);
    operations.push_back(
        {offset, instruction.length, instruction.flow, instruction.target(offset)});
    Statement& statement = statements.emplace_back(
        Statement{frames_at(module, offset), instruction.use, instruction.cost.load_bits != 0,
                  instruction.cost.store_bits != 0, instruction.works});
    stack_pointer |= instruction.stack_pointer;
    if (counts != nullptr) {
      statement.executions = counts->executions;
      statement.taken = counts->taken;
    }
    return instruction.length;
  };
  if (counted) {
    for (const Observed& each : observed) {
      if (each.counts != nullptr) add(each.offset, each.counts);
    }
  } else {
    constexpr std::uint64_t longest_sweep = 1 << 18;
    for (const symbols::Range& range : function.code) {
      const std::uint64_t end = std::min(range.end, range.begin + longest_sweep);
      for (std::uint64_t offset = range.begin; offset < end;) offset += add(offset, nullptr);
    }
  }
  graph = symbols::find_loops(operations, function.entries);
}

int FunctionBody::index_at(std::uint64_t offset) const {
  const auto next = std::ranges::upper_bound(operations, offset, {}, &symbols::Operation::offset);
  return std::max(static_cast<int>(next - operations.begin()) - 1, 0);
}

double FunctionBody::entries_into(const std::vector<bool>& blocks, int restart) const {
  double entries = 0;
  for (int index = 0; index < std::ssize(blocks); ++index) {
    if (!blocks[index]) continue;
    const FlowGraph::Block& block = graph.blocks[index];
    auto arrivals = static_cast<double>(statements[block.first].executions);
    for (const int source : block.predecessors) {
      if (!blocks[source] || index == restart) continue;
      const FlowGraph::Block& from = graph.blocks[source];
      const Statement& last = statements[from.last];
      const bool branches = operations[from.last].flow == isa::Flow::branch;
      if (from.next == index && from.taken != index) {
        arrivals -= static_cast<double>(last.executions - (branches ? last.taken : 0));
      } else {
        arrivals -= static_cast<double>(branches ? last.taken : last.executions);
      }
    }
    entries += std::max(arrivals, 0.0);
  }
  return entries;
}

std::vector<bool> indirect_accesses(const FunctionBody& body) {
  std::vector<bool> indirect(body.statements.size());
  for (int loop = 0; loop < std::ssize(body.graph.loops); ++loop) {
    std::vector<int> members;
    isa::RegisterSet changing = 0;
    for (const int index : body.graph.loops[loop].blocks) {
      const FlowGraph::Block& block = body.graph.blocks[index];
      for (int at = block.first; block.loop == loop && at <= block.last; ++at) {
        members.push_back(at);
        changing |= body.statements[at].use.written;
      }
    }
    isa::RegisterSet loaded = 0;
    for (int trip = 0; trip < 2; ++trip) {
      for (const int at : members) {
        const FunctionBody::Statement& statement = body.statements[at];
        if ((statement.loads || statement.stores) && (statement.use.addressing & loaded) != 0)
          indirect[at] = true;
        loaded = statement.use.spread(loaded);
        // A base pointer that is reloaded from a fixed place is no new address.
        if (statement.loads && (statement.use.addressing & changing) != 0) {
          loaded |= statement.use.written & ~body.stack_pointer;
        }
      }
    }
  }
  return indirect;
}

}  // namespace rafter::attribute
