#include "record/attribution/loop_places.h"

#include <algorithm>
#include <climits>
#include <sstream>
#include <tuple>

namespace rafter::record {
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

// A compiler gives the test of an OpenMP loop whatever line came last, and a test that shares an
// outer loop's counter that loop's line. The source then tells which statement it is.
void correct(const FunctionBody& body, int loop, const Place& outer_exit, SourceFiles& sources,
             std::vector<Place>& places) {
  Place place = places[loop];
  const std::vector<const Place*> work = work_in(body, loop);
  const bool is_outers = !outer_exit.empty() && outer_exit.back().line == place.back().line;
  if (!is_outers && opens_loop(sources.line(place.back().file, place.back().line))) return;
  const auto holds_most = [&](const Place* frames) { return is_in(*frames, place); };
  while (place.size() > 1 && 10 * std::ranges::count_if(work, holds_most) < 9 * std::ssize(work))
    place.pop_back();

  Frame& statement = place.back();
  int first = INT_MAX;
  const auto consider = [&](const Place& frames, int above) {
    if (!is_in(frames, place)) return;
    const Frame& frame = frames[place.size() - 1];
    if (frame.file == statement.file && frame.line > statement.declared_line)
      first = std::min(first, frame.line - above);
  };
  for (const Place* frames : work) consider(*frames, 0);
  for (std::size_t inner = loop + 1; inner < places.size(); ++inner) {
    if (body.graph.loops[inner].parent == loop && places[inner].size() == place.size())
      consider(places[inner], 1);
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

}  // namespace rafter::record
