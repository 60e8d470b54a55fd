#include "attribute/code/loop_places.h"

#include <algorithm>
#include <climits>
#include <iterator>
#include <sstream>
#include <tuple>

namespace rafter::attribute {
namespace {

using symbols::FlowGraph;
using symbols::Frame;
using Place = std::vector<Frame>;

constexpr int farthest_statement = 60;  // in lines above a loop's first work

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

bool opens_loop(const std::optional<std::string>& line) {
  std::string text = line.value_or("");
  std::ranges::transform(text, text.begin(), [](unsigned char letter) {
    return letter == '(' || letter == '{' || letter == '}' ? ' ' : std::tolower(letter);
  });
  std::istringstream words(text);
  std::string word;
  if (words >> word && word.ends_with(':')) words >> word;
  return word == "for" || word == "do" || word == "while" || word == "loop";
}

bool is_in(const Place& frames, const Place& place) {
  return frames.size() >= place.size() && frames[place.size() - 1].copy == place.back().copy;
}

std::vector<const Place*> work_in(const FunctionBody& body, int loop) {
  std::vector<const Place*> work;
  for (const int index : body.graph.loops[loop].blocks) {
    for (int at = body.graph.blocks[index].first; at <= body.graph.blocks[index].last; ++at) {
      if (body.statements[at].works) work.push_back(&body.statements[at].frames);
    }
  }
  return work;
}

bool follows(const Place& frames, const Place& place) {
  if (!is_in(frames, place)) return false;
  const Frame& frame = frames[place.size() - 1];
  return frame.line == 0 || frame.file != place.back().file || frame.line >= place.back().line;
}

// A compiler gives the test of an OpenMP loop whatever line came last, which may be that of an
// unrolled loop within it, and a test that shares an outer loop's counter that loop's line. The
// source then tells which statement it is.
void correct(const FunctionBody& body, int loop, const Place& outer_exit, SourceFiles& sources,
             std::vector<Place>& places) {
  Place place = places[loop];
  const std::vector<const Place*> work = work_in(body, loop);
  std::vector<const Place*> inner;
  for (std::size_t other = loop + 1; other < places.size(); ++other) {
    if (body.graph.loops[other].parent == loop) inner.push_back(&places[other]);
  }
  const bool is_outers = !outer_exit.empty() && outer_exit.back().line == place.back().line;
  const auto is_below = [&](const Place* frames) { return follows(*frames, place); };
  if (!is_outers && 4 * std::ranges::count_if(work, is_below) >= 3 * std::ssize(work) &&
      std::ranges::all_of(inner, is_below) &&
      opens_loop(sources.line(place.back().file, place.back().line)))
    return;
  const auto holds_most = [&](const Place* frames) { return is_in(*frames, place); };
  while (place.size() > 1 && 10 * std::ranges::count_if(work, holds_most) < 9 * std::ssize(work))
    place.pop_back();

  Frame& statement = place.back();
  const auto line_of = [&](const Place* frames) {
    if (!is_in(*frames, place)) return INT_MAX;
    const Frame& frame = (*frames)[place.size() - 1];
    return frame.file == statement.file && frame.line > statement.declared_line ? frame.line
                                                                                : INT_MAX;
  };
  std::vector<int> lines;
  std::ranges::transform(work, std::back_inserter(lines), line_of);
  std::ranges::sort(lines);
  // In a long nest, a few instructions carry the line of an earlier loop that had the same term.
  int first = lines.empty() ? INT_MAX : lines[inner.empty() ? 0 : lines.size() / 50];
  for (const Place* frames : inner) {
    if (frames->size() == place.size() && line_of(frames) != INT_MAX)
      first = std::min(first, line_of(frames) - 1);
  }
  for (int line = first;
       first != INT_MAX && line >= std::max(first - farthest_statement, statement.declared_line);
       --line) {
    if (!opens_loop(sources.line(statement.file, line))) continue;
    statement.line = line;
    places[loop] = place;
    return;
  }
}

}  // namespace

std::vector<Place> loop_places(const FunctionBody& body, SourceFiles& sources) {
  std::vector<Place> places;
  const int count = static_cast<int>(body.graph.loops.size());
  places.reserve(count);
  for (int loop = 0; loop < count; ++loop) places.push_back(place_of_exit(body, loop));
  // Inner loops come after their outer ones.
  for (int loop = count - 1; loop >= 0; --loop) {
    const int outer = body.graph.loops[loop].parent;
    if (places[loop].back().line != 0)
      correct(body, loop, outer == FlowGraph::none ? Place() : places[outer], sources, places);
  }
  return places;
}

}  // namespace rafter::attribute
