#include "attribute/code/users_code.h"

#include <algorithm>
#include <functional>
#include <map>

#include "base/text.h"
#include "model/authorship.h"
#include "model/name.h"

namespace rafter::attribute {
namespace {

using symbols::Frame;
using Statements = std::vector<const FunctionBody::Statement*>;

// Of a loop's work. A library's own moves the data, and a loop of the user's may do more than call.
constexpr double least_share_in_library = 0.2;
constexpr double least_share_in_driver = 0.7;

Statements working_statements(const FunctionBody& body, const std::vector<int>& loops) {
  Statements statements;
  for (const int loop : loops) {
    for (const int index : body.graph.loops[loop].blocks) {
      for (int at = body.graph.blocks[index].first; at <= body.graph.blocks[index].last; ++at) {
        if (body.statements[at].works) statements.push_back(&body.statements[at]);
      }
    }
  }
  return statements;
}

// Of the user's frames that lie first below `around` and suit, the one with most of the work, up to
// its first line. Empty unless it has that share.
Frames busiest_below(const Statements& statements, std::span<const Frame> around,
                     double least_share, const std::function<bool(const Frame&)>& suits) {
  struct Candidate {
    bool suits = false;
    std::span<const Frame> frames;
    double work = 0;
  };
  std::map<std::uint64_t, Candidate> by_copy;
  double all = 0;
  for (const FunctionBody::Statement* statement : statements) {
    const Frames& frames = statement->frames;
    const auto work = static_cast<double>(std::max<std::uint64_t>(statement->executions, 1));
    all += work;
    if (frames.size() <= around.size() || frames[around.size() - 1].copy != around.back().copy)
      continue;
    for (std::size_t depth = around.size(); depth < frames.size(); ++depth) {
      if (!frames[depth].is_users) continue;
      const auto [entry, added] = by_copy.try_emplace(frames[depth].copy);
      if (added) entry->second = {suits(frames[depth]), std::span(frames).first(depth + 1)};
      if (!entry->second.suits) continue;
      entry->second.work += work;
      break;
    }
  }
  const auto best =
      std::ranges::max_element(by_copy, {}, [](const auto& each) { return each.second.work; });
  if (best == by_copy.end() || best->second.work <= least_share * all) return {};
  Frames frames(best->second.frames.begin(), best->second.frames.end());
  if (Frame& last = frames.back(); last.declared_line > 0)
    std::tie(last.file, last.line) = std::pair(last.declared_file, last.declared_line);
  return frames;
}

// Whether `host` is a template that has the callable's type among its arguments.
bool is_given_to(const Frame& callable, const Frame& host) {
  const std::size_t arguments = host.name.find('<');
  if (arguments == std::string::npos || !Name(callable.name).is_callable()) return false;
  const std::string name = Name(callable.name).short_form();
  const std::string_view given = std::string_view(host.name).substr(arguments);
  if (name.starts_with(Name(host.name).short_form() + "::")) return false;
  if (!name.ends_with("operator()"))
    return has(given, "lambda") || has(given, "$_") || has(given, "closure");
  const std::string type = name.substr(0, name.rfind("::"));
  return has(given, type.substr(type.rfind(':') + 1));
}

// The user may have written a `parallel_for`, or a layer over a library's.
Frames through_drivers(const Statements& statements, Frames place) {
  for (;;) {
    Frames inner = busiest_below(statements, place, least_share_in_driver, [&](const Frame& frame) {
      return is_given_to(frame, place.back());
    });
    if (inner.empty()) return place;
    place = std::move(inner);
  }
}

}  // namespace

const Frame& own_frame(const Frames& frames) {
  const auto own = std::find_if(frames.rbegin(), frames.rend(), [](const Frame& frame) {
    return frame.is_users && frame.line > 0 && !is_library_source(frame.file);
  });
  return own != frames.rend() ? *own : frames.back();
}

Frames guest_of(const FunctionBody& body) {
  const Frames& first = body.statements.front().frames;
  if (first.front().is_users) return {};
  Statements statements;
  for (const FunctionBody::Statement& statement : body.statements) statements.push_back(&statement);
  return busiest_below(statements, std::span(first).first(1), 0, [](const Frame&) { return true; });
}

Frames shown_place(const FunctionBody& body, const SourceLoops::Loop& loop, const Frames& guest) {
  const Statements statements = working_statements(body, loop.parts);
  Frames place = loop.place;
  const auto users = static_cast<std::size_t>(
      std::find_if(place.rbegin(), place.rend(), std::mem_fn(&Frame::is_users)).base() -
      place.begin());
  if (users < place.size()) {
    // A Rust closure is a step of its function's chain of iterators.
    const Frames given = busiest_below(
        statements, std::span(place).first(users + 1), users == 0 ? 0 : least_share_in_library,
        [&](const Frame& frame) {
          return users == 0 || (Name(frame.name).is_callable() && !has(frame.name, "{closure"));
        });
    if (!given.empty()) return through_drivers(statements, given);
    if (users == 0) return guest.empty() ? place : guest;
    place.resize(users);
  }
  // The line of a library's macro.
  if (Frame& last = place.back(); is_library_source(last.file) && last.declared_line > 0)
    std::tie(last.file, last.line) = std::pair(last.declared_file, last.declared_line);
  return through_drivers(statements, std::move(place));
}

}  // namespace rafter::attribute
