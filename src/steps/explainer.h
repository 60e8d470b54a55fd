// Adds to a profile what traces tell beyond their kernels' times.
#pragma once

#include "steps/operator_calls.h"

namespace rafter::steps {

class Explainer {
 public:
  // The profile has the rows of the traces' kernels.
  Explainer(Profile& profile, const Catalog& catalog) : profile_(profile), catalog_(catalog) {}

  // Its operators' rows, its GPUs' time and its streams, whose times count from `origin`.
  void add(Trace& trace, double origin, std::size_t most_slices);

 private:
  Kernel& row_of(const Cost& cost, int device);
  void add_operators(const Trace& trace, const OperatorCalls& calls);

  Profile& profile_;
  const Catalog& catalog_;
  std::map<std::tuple<int, std::string, std::string, std::optional<Lack>>, int> rows_;
  std::map<int, double> longest_calls_;  // of each row, among those that have a line
};

}  // namespace rafter::steps
