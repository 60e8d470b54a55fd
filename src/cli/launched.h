// What `record` does differently where an MPI launcher or Slurm is involved.
#pragma once

#include <optional>
#include <string>

#include "record/record.h"

namespace rafter::cli {

// Refuses what cannot work there, and says what to type instead.
void check_launch(const record::Options& options, const std::optional<std::string>& output);

// Becomes the program itself, if --ranks leaves this rank out.
void run_natively_unless_chosen(const record::Options& options);

}  // namespace rafter::cli
