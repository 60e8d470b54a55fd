// What a process is to an MPI job, by its name and its environment.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <string_view>

namespace rafter::wire {

// Any other role is a rank's number.
inline constexpr int no_rank = -1;
inline constexpr int launcher = -2;

// Slurm's own variable is not here: a batch script has it too, and hands it to all that it starts.
inline constexpr std::array<std::string_view, 7> rank_variables{
    "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMI_RANK",          "PMIX_RANK",
    "PALS_RANKID",          "FLUX_TASK_RANK",      "JSM_NAMESPACE_RANK"};

// `name` is a file's, such as "mpirun.openmpi".
inline bool is_launcher(std::string_view name) {
  constexpr std::array<std::string_view, 13> names{
      "mpirun", "mpiexec",         "orterun",    "orted",    "prterun", "prted", "prte",
      "srun",   "hydra_pmi_proxy", "mpirun_rsh", "mpispawn", "aprun",   "jsrun"};
  return std::ranges::count(names, name.substr(0, name.find('.'))) != 0;
}

// `environment` is a range of "NAME=VALUE".
std::optional<int> number_in(const auto& environment, std::string_view name) {
  for (const std::string_view entry : environment) {
    if (!entry.starts_with(name) || !entry.substr(name.size()).starts_with('=')) continue;
    int number = 0;
    const auto [end, error] = std::from_chars(entry.begin() + name.size() + 1, entry.end(), number);
    if (error == std::errc() && end == entry.end() && number >= 0) return number;
  }
  return std::nullopt;
}

int role_of(std::string_view name, const auto& environment) {
  if (is_launcher(name)) return launcher;
  for (const std::string_view variable : rank_variables) {
    if (const auto rank = number_in(environment, variable)) return *rank;
  }
  return no_rank;
}

}  // namespace rafter::wire
