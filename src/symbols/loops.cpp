#include "symbols/loops.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace rafter::symbols {
namespace {

constexpr int none = FlowGraph::none;
constexpr int deepest_nest = 32;

bool ends_block(isa::Flow flow) {
  return flow != isa::Flow::next && flow != isa::Flow::call && flow != isa::Flow::indirect_call &&
         flow != isa::Flow::system_call;
}

std::vector<FlowGraph::Block> find_blocks(std::span<const Operation> operations,
                                          std::span<const std::uint64_t> entries) {
  const int count = static_cast<int>(operations.size());
  const auto index_of = [&](std::uint64_t offset) {
    const auto found = std::ranges::lower_bound(operations, offset, {}, &Operation::offset);
    return found != operations.end() && found->offset == offset
               ? static_cast<int>(found - operations.begin())
               : none;
  };
  const auto jump_of = [&](const Operation& from) {
    const bool jumps = from.flow == isa::Flow::branch || from.flow == isa::Flow::jump;
    return jumps ? index_of(from.target) : none;
  };
  const auto adjoins = [&](int index) {
    return index + 1 < count &&
           operations[index].offset + operations[index].length == operations[index + 1].offset;
  };
  std::vector<bool> leads(count + 1);
  leads[0] = true;
  for (const std::uint64_t entry : entries) {
    if (index_of(entry) != none) leads[index_of(entry)] = true;
  }
  for (int index = 0; index < count; ++index) {
    if (ends_block(operations[index].flow) || !adjoins(index)) leads[index + 1] = true;
    if (const int target = jump_of(operations[index]); target != none) leads[target] = true;
  }
  std::vector<FlowGraph::Block> blocks;
  std::vector<int> block_of(count);
  for (int index = 0; index < count; ++index) {
    if (leads[index]) blocks.push_back({.first = index});
    blocks.back().last = index;
    block_of[index] = static_cast<int>(blocks.size()) - 1;
  }
  for (FlowGraph::Block& block : blocks) {
    const Operation& last = operations[block.last];
    if ((!ends_block(last.flow) || last.flow == isa::Flow::branch) && adjoins(block.last)) {
      block.next = block_of[block.last + 1];
    }
    if (const int target = jump_of(last); target != none) block.taken = block_of[target];
  }
  return blocks;
}

// A block that nothing is seen to reach is taken for a case of the nearest indirect jump before it.
void connect(std::vector<FlowGraph::Block>& blocks, std::span<const Operation> operations,
             std::span<const std::uint64_t> entries) {
  const auto link = [&](int from, int to) {
    if (from == none || to == none) return;
    blocks[from].successors.push_back(to);
    blocks[to].predecessors.push_back(from);
  };
  const int count = static_cast<int>(blocks.size());
  for (int index = 0; index < count; ++index) {
    link(index, blocks[index].next);
    link(index, blocks[index].taken);
  }
  int dispatch = none;
  for (int index = 0; index < count; ++index) {
    const bool is_entry = std::ranges::count(entries, operations[blocks[index].first].offset) != 0;
    if (is_entry) dispatch = none;
    if (blocks[index].predecessors.empty()) link(dispatch, index);
    if (operations[blocks[index].last].flow == isa::Flow::indirect_jump) dispatch = index;
  }
}

// A loop is a strongly connected set of blocks. Those nested in it are what stays connected
// without its header, which also holds for a loop with several ways in.
class Nester {
 public:
  explicit Nester(FlowGraph& graph) : graph_(graph), seen_(graph.blocks.size()) {}

  void split(int outer, const std::vector<int>& roots, int depth) {
    const int header = outer == none ? none : graph_.loops[outer].header;
    const auto inside = [&](int block) {
      return block != header && graph_.blocks[block].loop == outer;
    };
    std::vector<int> order = finishing_order(roots, inside);
    std::vector<int> nested;
    ++round_;
    for (auto first = order.rbegin(); first != order.rend(); ++first) {
      if (seen_[*first] == round_) continue;
      std::vector<int> members = reaching(*first, inside);
      if (members.size() == 1 &&
          std::ranges::count(graph_.blocks[*first].successors, *first) == 0) {
        continue;
      }
      std::ranges::sort(members);
      nested.push_back(static_cast<int>(graph_.loops.size()));
      graph_.loops.push_back({*first, outer, std::move(members)});
    }
    for (const int loop : nested) {
      const std::vector<int> members = graph_.loops[loop].blocks;
      for (const int block : members) graph_.blocks[block].loop = loop;
      if (depth < deepest_nest) {
        split(loop, graph_.blocks[graph_.loops[loop].header].successors, depth + 1);
      }
    }
  }

 private:
  std::vector<int> finishing_order(const std::vector<int>& roots, const auto& inside) {
    ++round_;
    std::vector<int> order;
    std::vector<std::pair<int, std::size_t>> path;
    const auto visit = [&](int block) {
      if (inside(block) && std::exchange(seen_[block], round_) != round_)
        path.emplace_back(block, 0);
    };
    for (const int root : roots) {
      for (visit(root); !path.empty();) {
        auto& [block, done] = path.back();
        if (done < graph_.blocks[block].successors.size()) {
          visit(graph_.blocks[block].successors[done++]);
        } else {
          order.push_back(block);
          path.pop_back();
        }
      }
    }
    return order;
  }

  std::vector<int> reaching(int first, const auto& inside) {
    std::vector<int> members{first};
    seen_[first] = round_;
    for (std::size_t done = 0; done < members.size(); ++done) {
      for (const int block : graph_.blocks[members[done]].predecessors) {
        if (inside(block) && std::exchange(seen_[block], round_) != round_)
          members.push_back(block);
      }
    }
    return members;
  }

  FlowGraph& graph_;
  std::vector<int> seen_;
  int round_ = 0;
};

}  // namespace

bool FlowGraph::holds(int loop, int block) const {
  int around = blocks[block].loop;
  while (around > loop) around = loops[around].parent;
  return around == loop;
}

FlowGraph find_loops(std::span<const Operation> operations,
                     std::span<const std::uint64_t> entries) {
  FlowGraph graph{find_blocks(operations, entries)};
  connect(graph.blocks, operations, entries);
  std::vector<int> roots(graph.blocks.size());
  std::iota(roots.begin(), roots.end(), 0);
  std::ranges::stable_partition(roots, [&](int block) {
    return std::ranges::count(entries, operations[graph.blocks[block].first].offset) != 0;
  });
  Nester(graph).split(none, roots, 1);
  return graph;
}

}  // namespace rafter::symbols
