#include "cli/launched.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/ranges.h"
#include "base/text.h"
#include "launch/command.h"

namespace rafter::cli {

void check_launch(const launch::Options& options, const std::optional<std::string>& output) {
  const auto chosen = NumberRanges::read(options.ranks.value_or(""));
  if (options.ranks && !chosen) {
    throw Error(ExitStatus::bad_input,
                fmt::format("--ranks {} is not a list of ranks", in_quotes(*options.ranks)),
                "write it as 0,4-7");
  }
  if (std::filesystem::path(options.command.front()).filename() == "srun") {
    throw Error(ExitStatus::bad_input, "Slurm starts srun's tasks where Rafter cannot see them",
                "write 'srun rafter record -o rank-%r.rafter -- PROGRAM', and then 'rafter merge "
                "rank-*.rafter -o job.rafter'");
  }
  if (!options.placement) return;
  if (options.twice) {
    throw Error(ExitStatus::bad_input,
                "--twice cannot work under a launcher, where MPI starts only once",
                "leave it out; or run one job with '--pass time -o time-%r.rafter' and one with "
                "'--pass traffic -o traffic-%r.rafter', and give all files to 'rafter merge'");
  }
  const bool is_alone =
      options.placement->size == 1 ||
      (chosen && chosen->ranges.size() == 1 && chosen->ranges[0].first == chosen->ranges[0].second);
  if (!output && !is_alone) {
    throw Error(ExitStatus::bad_input, "every rank would write the same profile",
                "add -o with %r for the rank, as in '-o rank-%r.rafter'");
  }
  // A script may have put the rank into the name itself.
  if (!is_alone && !has(*output, "%r") && !has(*output, std::to_string(options.placement->rank)) &&
      !(has(*output, "%h") && options.placement->neighbours == 1)) {
    throw Error(ExitStatus::bad_input, fmt::format("every rank would write {}", in_quotes(*output)),
                "put %r into the name, for the rank");
  }
}

void run_natively_unless_chosen(const launch::Options& options) {
  if (!options.placement || !options.ranks ||
      NumberRanges::read(*options.ranks)->contains(options.placement->rank))
    return;
  launch::Command command = launch::find_command(options.command);
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (std::string& word : command.arguments) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execv(command.path.c_str(), arguments.data());
  launch::refuse_command(command.path, errno);
}

int process_id_in(const std::string& text) {
  const std::string digits(trimmed(text));
  if (all_digits(digits) && digits.size() < 10 && std::stoi(digits) > 0) return std::stoi(digits);
  throw Error(ExitStatus::bad_input, fmt::format("{} is not a process id", in_quotes(text)),
              "give one number, as 'ps' shows it");
}

}  // namespace rafter::cli
