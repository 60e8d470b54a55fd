// Rules that a later profile must keep against the first.
#pragma once

#include "analysis/comparing/matching.h"

namespace rafter::analysis {

struct Rule {
  std::string text;
  std::string metric;
  bool is_upper_limit = true;
  double change = 0;  // as a fraction
};

// Of "bytes.DRAM > +5%". Throws Error.
Rule rule_of(const std::string& text);

struct Breach {
  std::string rule;
  std::string kernel;
  std::size_t side = 0;
  std::optional<double> before;
  std::optional<double> after;
  std::optional<std::string> reason;  // why the rule cannot be checked; there are then no figures
};

// A rule on a figure that is unknown, or of a run that failed, is broken too. Throws Error if the
// profiles were simulated with different caches. `names` are the profiles'.
std::vector<Breach> breaches_of(const std::vector<Rule>& rules, const Comparison& comparison,
                                const std::vector<Profile>& profiles,
                                const std::vector<std::string>& names);

}  // namespace rafter::analysis
