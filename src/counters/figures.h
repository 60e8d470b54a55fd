// Figures by name, each with where it came from, on their way into a profile.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "counters/formulas.h"
#include "model/profile.h"

namespace rafter::counters {

struct Figure {
  double value = 0;
  std::string formula;
  std::string file;
  bool socket_wide = false;
  std::vector<int> counters;         // that it was made from
  std::vector<std::string> lacking;  // counters without which it may be too low
};

// The names are seconds, thread_seconds, page_faults, instructions, lane_instructions, cycles,
// joules, flops.PRECISION, tensor.PRECISION (further FLOPs, of matrix units) and bytes.LEVEL.
using Figures = std::map<std::string, Figure>;

// By the name that the source gave. NaN for one that is there without a value.
using Counts = std::map<std::string, double>;

Values values_of(const Formulas& formulas, const Counts& counts);
Figure figure_of(const Formulas& formulas, const Formulas::Result& result, const Values& values);
Figures derive(const Formulas& formulas, const Counts& counts);

// Of the known faults of those counters that counted anything.
std::vector<Warning> caveats_of(const Formulas& formulas, const Counts& counts);
// Of figures that lack counters, or that are socket-wide.
std::vector<Warning> doubts_about(const Figures& figures);

Work work_of(const Figures& figures, Method method);
Evidence evidence_of(Figures figures, Counts counts);

}  // namespace rafter::counters
