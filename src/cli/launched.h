// What `record` does differently where an MPI launcher or Slurm is involved.
#pragma once

#include <optional>
#include <string>

#include "launch/options.h"

namespace rafter::cli {

// Refuses what cannot work there, and says what to type instead.
void check_launch(const launch::Options& options, const std::optional<std::string>& output);

// Becomes the program itself, if --ranks leaves this rank out.
void run_natively_unless_chosen(const launch::Options& options);

// Throws Error unless the text is one.
int process_id_in(const std::string& text);

}  // namespace rafter::cli
