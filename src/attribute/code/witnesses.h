// What the samples and the translator's contexts say about who called some code.
#pragma once

#include <map>
#include <set>

#include "attribute/code/attribution.h"
#include "collect/places/call_contexts.h"

namespace rafter::attribute {

using Callers = std::map<collect::PathId, double>;  // by the path of the call

double total_of(const Callers& callers);
Callers as_shares(Callers callers);

struct Witnessed {
  Callers callers;  // shares; none if nothing tells
  // Below this path they rest on samples. Nothing if they do not at all.
  std::optional<collect::PathId> sure_down_to;
};

class Witnesses {
 public:
  using Contexts = std::map<wire::ContextId, collect::CallContexts::Context>;
  Witnesses(collect::CallPaths& paths, Contexts contexts, const Attribution& attribution);

  // Both are of the kernel's code at `address`. If the kernel `is_busy`, the second looks further.
  Witnessed in_context(wire::ContextId context, const Kernel& kernel,
                       symbols::CodeAddress address) const;
  Callers anywhere(const Kernel& kernel, symbols::CodeAddress address, bool is_busy) const;

 private:
  using Function = const symbols::Function*;
  struct Samples {
    std::map<int, Callers> by_kernel;
    std::map<Function, Callers> by_function;

    const Callers* of(const Kernel& kernel, Function function) const;
  };

  Function function_at(symbols::CodeAddress address) const;  // null for a named frame
  void add(Samples& samples, collect::PathId id, double amount) const;
  collect::PathId common_path(collect::PathId one, collect::PathId other) const;

  collect::CallPaths& paths_;  // it may grow
  Contexts contexts_;
  std::map<symbols::CodeAddress, int> kernel_at_;  // of those that were sampled
  std::map<wire::ContextId, Samples> work_in_;
  Samples work_;
  Samples time_;
  std::set<Function> entered_;  // that begin contexts
};

}  // namespace rafter::attribute
