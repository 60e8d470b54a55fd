// Where a launcher has put a process, as its environment tells.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rafter::launch {

struct Placement {
  int rank = 0;
  std::optional<int> size;
  int neighbours = 1;  // as in Rank
  std::optional<std::string> job;
};

// Nothing for a process that no launcher started. A batch script is none, and neither is a Slurm
// step of one task, which is how a serial program is run there, or a command in the shell of
// `srun --pty`.
std::optional<Placement> placement_in(const std::vector<std::string>& environment,
                                      bool has_terminal = false);
std::optional<Placement> own_placement();

std::string host_name();

// With the rank for "%r", the host for "%h" and "%" for "%%".
std::string file_name_for(const std::string& pattern, int rank);
std::string as_pattern(const std::string& name);

}  // namespace rafter::launch
