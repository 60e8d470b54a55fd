// Everything that the reports say about a profile beyond its facts.
#pragma once

#include <optional>
#include <vector>

#include "analysis/account.h"
#include "analysis/bounds.h"
#include "analysis/rows.h"
#include "model/profile.h"

namespace rafter::analysis {

// Work with its verdict.
struct Judged {
  Work work;
  Verdict verdict;
  bool joinable = true;
  const Kernel* kernel = nullptr;         // null for the total and for callers
  std::optional<double> latency_seconds;  // of a load, on average; modelled
  std::optional<Account> account;

  // Unknown unless the time is good enough to divide by, and is of the same work as `amount`.
  std::optional<double> rate(std::optional<double> amount) const;
  std::optional<double> flop_rate() const;
};

// Points into the profile.
struct Findings {
  Judged total;
  std::vector<Judged> kernels;      // in the profile's order, each with the kernels under it
  std::vector<Judged> rows;         // of the default table
  std::vector<Row> parts;           // what each of `rows` is made of
  std::vector<Judged> callers;      // in the profile's order, each with its callees
  std::vector<double> gpu_seconds;  // of each caller: on any GPU, by it and its callees
  // What the rows' shares are of: the total, with their sum for any figure that it lacks.
  Work whole;
  std::vector<Warning> warnings;
};

Findings examine(const Profile& profile);

// Of a GPU kernel, or of a loop that a team of threads enters together.
std::optional<double> launch_bytes(const Profile& profile, const Judged& judged);

// The GPU seconds of each of PyTorch's operators, the longest first.
std::vector<std::pair<std::string, double>> gpu_operators(const Profile& profile,
                                                          const Findings& findings);

// The seconds under each line of the user's Python files, with the libraries that it calls; the
// longest first. It is for a run that could not count by line, and empty if the lines are the rows.
std::vector<std::pair<const CallNode*, double>> python_lines(const Profile& profile);

// The nearest cache that the data stays in, if next to nothing goes beyond it.
std::optional<Level> level_that_holds(const Profile& profile);

}  // namespace rafter::analysis
