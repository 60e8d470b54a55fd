#include "attribute/code/loop_places.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "attribute/code/nesting.h"
#include "attribute/code/users_code.h"

namespace rafter::attribute {
namespace {

using symbols::FlowGraph;
using symbols::Frame;

// The test that ends a loop carries the line of the loop statement. Other exits lie below it, or
// in inlined functions, or lead to code that never ran.
std::vector<Frame> place_of_exit(const FunctionBody& body, int loop) {
  const FlowGraph& graph = body.graph;
  std::optional<std::tuple<bool, int, std::size_t, int>> best;
  int chosen = 0;
  for (const int index : graph.loops[loop].blocks) {
    const FlowGraph::Block& block = graph.blocks[index];
    const bool leaves = std::ranges::any_of(
        block.successors, [&](int successor) { return !graph.holds(loop, successor); });
    const bool repeats = std::ranges::count(block.successors, graph.loops[loop].header) != 0;
    const std::vector<Frame>& frames = body.statements[block.last].frames;
    const int role = block.loop != loop ? 3 : leaves ? 0 : repeats ? 1 : 2;
    const std::tuple rank(frames.back().line == 0, role, frames.size(), frames.back().line);
    if (!best || rank < *best) {
      best = rank;
      chosen = block.last;
    }
  }
  return body.statements[chosen].frames;
}

bool is_same(const Frames& one, const Frames& other) {
  return one.size() == other.size() && one.back().copy == other.back().copy &&
         one.back().file == other.back().file && one.back().line == other.back().line;
}

// The loop statements around an instruction, through all its frames, from the outermost in.
std::vector<Frames> statements_around(const Frames& frames, SourceFiles& sources) {
  std::vector<Frames> around;
  for (auto frame = frames.begin(); frame != frames.end(); ++frame) {
    for (const int line : loops_around(sources.lines(frame->file), frame->line))
      around.emplace_back(frames.begin(), frame + 1).back().line = line;
  }
  return around;
}

bool holds(const Frames& statement, const Frames& frames, SourceFiles& sources) {
  return std::ranges::any_of(statements_around(frames, sources),
                             [&](const Frames& each) { return is_same(each, statement); });
}

// In the order of the source.
std::vector<const Frames*> work_in(const FunctionBody& body, int loop) {
  std::vector<const Frames*> work;
  for (const int index : body.graph.loops[loop].blocks) {
    for (int at = body.graph.blocks[index].first; at <= body.graph.blocks[index].last; ++at) {
      const FunctionBody::Statement& statement = body.statements[at];
      if (statement.works && statement.frames.back().line != 0) work.push_back(&statement.frames);
    }
  }
  std::ranges::sort(work, [](const Frames* one, const Frames* other) {
    return std::ranges::lexicographical_compare(*one, *other, {}, &Frame::line, &Frame::line);
  });
  return work;
}

// Compilers move instructions between loops, so any one may carry a foreign line. The median is
// right as long as most are. Of the statements around it that no outer loop has taken, this is:
// - one that threads share, whose test the compiler wrote, and gave whatever line came last,
//   unless the exit is that of a statement around it;
// - or else the innermost that holds the exit;
// - or else, where the exit shares an outer loop's counter and line, the first that holds all work.
std::optional<Frames> statement_of(const std::vector<const Frames*>& work, const Frames& exit,
                                   const Frames& outer, SourceFiles& sources) {
  if (work.empty()) return std::nullopt;
  std::vector<Frames> open = statements_around(*work[work.size() / 2], sources);
  const auto is_taken = [&](const Frames& each) { return !outer.empty() && is_same(each, outer); };
  if (const auto taken = std::ranges::find_if(open, is_taken); taken != open.end())
    open.erase(open.begin(), taken + 1);
  // An outlined region lies within loops of the function that it came from.
  std::erase_if(open, [](const Frames& each) {
    const Frame& head = each.back();
    return head.file == head.declared_file && head.line < head.declared_line;
  });
  const auto shared = std::ranges::find_if(open, [&](const Frames& each) {
    return is_shared_by_threads(sources.lines(each.back().file), each.back().line);
  });
  const auto holds_exit = [&](const Frames& each) { return holds(each, exit, sources); };
  if (shared != open.end() &&
      (holds_exit(*shared) || std::none_of(open.begin(), shared, holds_exit) ||
       is_directive(sources.lines(exit.back().file), exit.back().line)))
    return *shared;
  for (const Frames& each : std::views::reverse(open)) {
    if (holds_exit(each)) return each;
  }
  if (!open.empty() && holds(open.front(), *work.front(), sources) &&
      holds(open.front(), *work.back(), sources))
    return open.front();
  return std::nullopt;
}

}  // namespace

std::vector<Frames> loop_places(const FunctionBody& body, SourceFiles& sources) {
  std::vector<Frames> places;
  places.reserve(body.graph.loops.size());
  // Inner loops come after their outer ones.
  for (int loop = 0; loop < std::ssize(body.graph.loops); ++loop) {
    const int outer = body.graph.loops[loop].parent;
    const Frames exit = place_of_exit(body, loop);
    places.push_back(statement_of(work_in(body, loop), exit,
                                  outer == FlowGraph::none ? Frames() : places[outer], sources)
                         .value_or(exit));
  }
  return places;
}

}  // namespace rafter::attribute
