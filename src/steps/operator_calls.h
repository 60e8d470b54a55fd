// The calls of operators in a trace that launched kernels themselves, and what each cost.
#pragma once

#include "model/profile.h"
#include "steps/formulas/catalog.h"
#include "steps/trace/trace.h"

namespace rafter::steps {

// One that was captured in a graph is called once in each replay.
struct OperatorCall {
  const Cost* cost = nullptr;
  Index span = none;
  Index longest = none;  // of its activities
  double seconds = 0;
  double fusable_seconds = 0;
};

// It makes the activities of operators that communicate say so.
class OperatorCalls {
 public:
  OperatorCalls(Trace& trace, const Catalog& catalog, const std::vector<Kernel>& kernels);

  // In the order of their first kernels.
  const std::deque<OperatorCall>& all() const { return calls_; }
  // By its index. Null if no operator launched it.
  const OperatorCall* of_activity(std::size_t index) const {
    return owners_[index] == none ? nullptr : &calls_[owners_[index]];
  }

 private:
  Index span_of(const Activity& activity) const;
  void gather();
  void count_nested_once();
  void find_chains();

  Trace& trace_;
  std::unordered_map<Index, Index> spans_by_id_;
  std::deque<OperatorCall> calls_;
  std::vector<Index> owners_;
  std::map<std::pair<Index, Index>, Cost> costs_;  // by description and kernel
};

}  // namespace rafter::steps
