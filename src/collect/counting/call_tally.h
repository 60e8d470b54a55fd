// Gathers from the banks how often each instruction ran in each context.
#pragma once

#include <unordered_map>
#include <vector>

#include "collect/counting/tally.h"

namespace rafter::collect {

class CallTally {
 public:
  // For each process: this, its banks, then its log.
  void begin_process() { gains_.clear(); }
  void add_bank(const wire::Bank& bank);
  void add(const LoggedBlock& block, const wire::Bank& bank);

  const ByContext& by_context() const { return by_context_; }

 private:
  using Gains = std::vector<std::pair<wire::ContextId, double>>;

  std::unordered_map<const wire::Bank*, std::unordered_map<wire::CounterId, Gains>> gains_;
  ByContext by_context_;
};

}  // namespace rafter::collect
