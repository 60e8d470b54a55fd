#include "attribute/code/source_loops.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "attribute/code/loop_places.h"

namespace rafter::attribute {
namespace {

using symbols::FlowGraph;
using symbols::Frame;
constexpr int none = FlowGraph::none;

using Position = std::tuple<std::uint64_t, std::string, int, int>;

Position position_of(const Frame& frame) {
  return {frame.copy, frame.file, frame.line, frame.column};
}

void join_parts(const FunctionBody& body, std::vector<std::vector<Frame>> places,
                SourceLoops& result) {
  const FlowGraph& graph = body.graph;
  std::vector<int> joined;
  std::map<std::pair<int, Position>, int> by_place;
  for (int loop = 0; loop < std::ssize(graph.loops); ++loop) {
    const int outer = graph.loops[loop].parent;
    const int parent = outer == none ? none : joined[outer];
    std::vector<Frame>& place = places[loop];
    Position position = position_of(place.back());
    std::get<3>(position) = place.back().line == 0 ? loop : 0;
    const auto [entry, added] = by_place.try_emplace({parent, position}, result.loops.size());
    if (added) result.loops.push_back({parent, std::move(place)});
    result.loops[entry->second].parts.push_back(loop);
    joined.push_back(entry->second);
  }
  for (const FlowGraph::Block& block : graph.blocks) {
    result.loop_of.resize(block.last + 1, block.loop == none ? none : joined[block.loop]);
  }
}

// Takes into each loop the instructions around it that come from the same place as its work.
void gather_copies(const FunctionBody& body, SourceLoops& result) {
  std::map<std::pair<int, Position>, int> owners;
  for (int at = 0; at < std::ssize(body.statements); ++at) {
    const FunctionBody::Statement& statement = body.statements[at];
    if (result.loop_of[at] == none || !statement.works) continue;
    const SourceLoops::Loop& loop = result.loops[result.loop_of[at]];
    const Frame& head = loop.place.back();
    if (head.line == 0 || statement.frames.size() < loop.place.size()) continue;
    const Frame& frame = statement.frames[loop.place.size() - 1];
    if (frame.copy == head.copy && frame.file == head.file && frame.line >= head.line &&
        position_of(frame) != position_of(head)) {
      owners.try_emplace({loop.parent, position_of(statement.frames.back())}, result.loop_of[at]);
    }
  }
  for (int at = 0; at < std::ssize(body.statements); ++at) {
    const auto owner =
        owners.find({result.loop_of[at], position_of(body.statements[at].frames.back())});
    if (owner != owners.end()) result.loop_of[at] = owner->second;
  }
}

// Adds the blocks on the way from one of `members` to another, within one trip of `outer`.
void fill_gaps(const FlowGraph& graph, int outer, std::vector<bool>& members) {
  const int header = outer == none ? none : graph.loops[outer].header;
  const auto reached = [&](bool forwards) {
    std::vector<bool> seen = members;
    std::vector<int> pending;
    for (int index = 0; index < std::ssize(members); ++index) {
      if (members[index]) pending.push_back(index);
    }
    while (!pending.empty()) {
      const int from = pending.back();
      pending.pop_back();
      const FlowGraph::Block& block = graph.blocks[from];
      for (const int to : forwards ? block.successors : block.predecessors) {
        if (seen[to] || (forwards ? to : from) == header || !graph.holds(outer, to)) continue;
        seen[to] = true;
        pending.push_back(to);
      }
    }
    return seen;
  };
  const std::vector<bool> after = reached(true);
  const std::vector<bool> before = reached(false);
  for (std::size_t index = 0; index < members.size(); ++index) {
    members[index] = after[index] && before[index];
  }
}

void count_entries(const FunctionBody& body, int index, SourceLoops& result) {
  const FlowGraph& graph = body.graph;
  SourceLoops::Loop& loop = result.loops[index];
  loop.calls = loop.trips = 0;
  std::map<int, std::vector<bool>> by_outer;
  for (const int part : loop.parts) {
    const FlowGraph::Loop& machine = graph.loops[part];
    auto& members = by_outer.try_emplace(machine.parent, graph.blocks.size()).first->second;
    for (const int block : machine.blocks) members[block] = true;
    *loop.trips +=
        static_cast<double>(body.statements[graph.blocks[machine.header].first].executions);
  }
  for (auto& [outer, members] : by_outer) {
    for (int at = 0; at < std::ssize(graph.blocks); ++at) {
      const FlowGraph::Block& block = graph.blocks[at];
      for (int each = block.first; block.loop == outer && each <= block.last; ++each) {
        if (result.loop_of[each] == index && body.statements[each].works) members[at] = true;
      }
    }
    fill_gaps(graph, outer, members);
    *loop.calls += body.entries_into(members, outer == none ? none : graph.loops[outer].header);
  }
}

}  // namespace

SourceLoops find_source_loops(const FunctionBody& body, SourceFiles& sources) {
  SourceLoops result;
  join_parts(body, loop_places(body, sources), result);
  gather_copies(body, result);
  for (int index = 0; body.counted && index < std::ssize(result.loops); ++index) {
    count_entries(body, index, result);
  }
  return result;
}

}  // namespace rafter::attribute
