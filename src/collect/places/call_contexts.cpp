#include "collect/places/call_contexts.h"

#include <ranges>

namespace rafter::collect {
namespace {

// A library's routine and the stub that leads to it count as one.
std::string_view symbol_at(CallPaths& paths, PathId id) {
  const symbols::CodeAddress address = paths.nodes()[id].address;
  if (id == CallPaths::root || address.module == CallPaths::named_module) return "";
  const std::string_view symbol =
      paths.catalog()[address.module].function_at(address.offset).symbol;
  return symbol.substr(0, symbol.find('@'));
}

// Moves the path, from the call that opened its team on, to that function's place on the leader's.
PathId under_leader(CallPaths& paths, PathId id, PathId team_top, PathId leader) {
  if (team_top == CallPaths::root) return id;
  const PathId opening = paths.nodes()[team_top].parent;
  const std::string_view opener = symbol_at(paths, opening);
  std::optional<PathId> caller;
  for (; leader != CallPaths::root && !opener.empty(); leader = paths.nodes()[leader].parent) {
    if (symbol_at(paths, leader) == opener) caller = paths.nodes()[leader].parent;
  }
  if (!caller) return id;
  std::vector<symbols::CodeAddress> rest;
  for (; id != paths.nodes()[opening].parent && id != CallPaths::root;
       id = paths.nodes()[id].parent)
    rest.push_back(paths.nodes()[id].address);
  for (const symbols::CodeAddress address : std::views::reverse(rest))
    caller = paths.child(*caller, address);
  return *caller;
}

}  // namespace

void CallContexts::describe(wire::ContextId id, const PlacedPath& entered, wire::ContextId lead) {
  seen_[id].entered = {entered.id, entered.team_top};
  seen_[id].lead = lead;
}

void CallContexts::add_work(wire::ContextId id, const PlacedPath& path, double work) {
  seen_[id].work[{path.id, path.team_top}] += work;
}

std::map<wire::ContextId, CallContexts::Context> CallContexts::settle(CallPaths& paths) const {
  std::map<wire::ContextId, Context> settled;
  for (const auto& [id, seen] : seen_) {
    const auto lead = seen_.find(seen.lead);
    const PathId leader = lead != seen_.end() ? lead->second.entered.first : CallPaths::root;
    Context& context = settled[id];
    context.entered = under_leader(paths, seen.entered.first, seen.entered.second, leader);
    for (const auto& [placed, work] : seen.work)
      context.work[under_leader(paths, placed.first, placed.second, leader)] += work;
  }
  return settled;
}

}  // namespace rafter::collect
