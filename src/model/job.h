// What a profile knows of an MPI job, and what lets the files of separate passes be joined.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/work.h"

namespace rafter {

struct Rank {
  int number = 0;
  std::string host;
  int neighbours = 1;  // the job's ranks on its host, itself and unrecorded ones among them
  std::optional<std::string> gpu;     // the UUID of the first that it used
  std::optional<double> mpi_seconds;  // CPU time inside the MPI library
  bool operator==(const Rank&) const = default;
};

// One rank's part in a kernel's own work.
struct RankWork {
  double seconds = 0;  // of that rank's wall time
  double flops = 0;
  bool operator==(const RankWork&) const = default;
};

struct Job {
  std::optional<int> size;            // of all its ranks
  std::optional<std::string> id;      // the launcher's
  std::optional<std::string> chosen;  // the text of --ranks
  std::string node_type;              // equal for machines whose roofs are
  std::string program_build;
  std::vector<Rank> ranks;        // that were recorded, in order; none outside MPI
  bool may_read_clock = true;     // as far as a traffic pass saw
  bool has_timed_regions = true;  // false if a time pass was sampled from outside the program
  bool operator==(const Job&) const = default;
};

// A stretch of a kernel's code. Only the profile of a single pass has them: the time pass's are
// single instructions with their times, and the traffic pass's say which row such a time goes to.
struct Piece {
  int kernel = 0;
  std::uint64_t first = 0;  // offsets in the module's file
  std::uint64_t last = 0;
  std::optional<std::string> file;
  std::optional<int> line;
  std::optional<Work> time;
  bool operator==(const Piece&) const = default;
};

// Of the time: a row with less keeps no source lines and no assembly.
inline constexpr double least_listed_share = 0.005;

// Counters of the traffic pass's kernels, until it is joined: the CPU seconds that they took in it,
// and the part of those that went to the cache model.
inline constexpr const char* traffic_seconds = "traffic_seconds";
inline constexpr const char* simulating_seconds = "simulating_seconds";

}  // namespace rafter
