// Which call paths lie in each of the translator's contexts; see wire/calls.h.
#pragma once

#include <map>

#include "collect/places/call_paths.h"
#include "wire/calls.h"

namespace rafter::collect {

class CallContexts {
 public:
  struct Context {
    PathId entered = CallPaths::root;  // ends at its function; the root if that is not known
    std::map<PathId, double> work;     // that was sampled in it
  };

  // `lead` is the context that the process's first thread was in, if this was another thread.
  void describe(wire::ContextId id, const PlacedPath& entered, wire::ContextId lead);
  void add_work(wire::ContextId id, const PlacedPath& path, double work);
  void forget_work() {
    for (auto& [id, seen] : seen_) seen.work.clear();
  }

  // Once the early workers are adopted. A worker's paths go on from where its leader really was,
  // and no longer from where that was last sampled.
  std::map<wire::ContextId, Context> settle(CallPaths& paths) const;

 private:
  using Placed = std::pair<PathId, PathId>;  // a path, and its team's top
  struct Seen {
    Placed entered;
    wire::ContextId lead = 0;
    std::map<Placed, double> work;
  };

  std::map<wire::ContextId, Seen> seen_;
};

}  // namespace rafter::collect
