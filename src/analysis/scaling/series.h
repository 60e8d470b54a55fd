// The runs of one kernel in a sweep, or in an imported table with parameters.
#pragma once

#include "analysis/findings.h"

namespace rafter::analysis {

using Parameters = std::map<std::string, std::string>;

// Values that are numbers go by size, and before the others.
struct InNumericOrder {
  bool operator()(const Parameters& one, const Parameters& other) const;
};

struct Series {
  const Kernel* kernel = nullptr;  // in one of them
  std::vector<const Judged*> runs;
};

inline constexpr const char* whole_program = "[whole program]";

bool has_parameters(const Profile& profile);

// Of the kernels that take a twentieth of some run, and of regions. The longest comes first.
std::vector<Series> series_of(const Profile& profile, const Findings& findings);

// The threads, ranks, processes, nodes or GPUs that its parameters give, multiplied.
std::optional<double> workers_of(const Parameters& parameters);
bool counts_workers(const std::string& parameter);

std::optional<double> number_of(const std::string& text);
std::string text_of(const Parameters& parameters);  // "n=4 threads=2"

}  // namespace rafter::analysis
