#include "cli/launched.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/ranges.h"
#include "base/text.h"
#include "record/launch/command.h"

namespace rafter::cli {

void check_launch(const record::Options& options, const std::optional<std::string>& output) {
  constexpr const char* under_launcher =
      "put 'rafter record --pass time -o time-%r.rafter --' between the launcher and the program, "
      "do the same with '--pass traffic -o traffic-%r.rafter', and then run 'rafter merge "
      "time-*.rafter traffic-*.rafter -o job.rafter'; or use '--once -o rank-%r.rafter' in one job";
  const auto chosen = NumberRanges::read(options.ranks.value_or(""));
  if (options.ranks && !chosen) {
    throw Error(ExitStatus::bad_input,
                fmt::format("--ranks {} is not a list of ranks", in_quotes(*options.ranks)),
                "write it as 0,4-7");
  }
  if (std::filesystem::path(options.command.front()).filename() == "srun") {
    throw Error(ExitStatus::bad_input, "Slurm starts srun's tasks where Rafter cannot see them",
                under_launcher);
  }
  if (!options.placement) return;
  if (!options.once && !options.pass && !options.counters) {
    throw Error(ExitStatus::bad_input,
                "this mode runs the program twice, and under a launcher MPI starts only once",
                under_launcher);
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

void run_natively_unless_chosen(const record::Options& options) {
  if (!options.placement || !options.ranks ||
      NumberRanges::read(*options.ranks)->contains(options.placement->rank))
    return;
  record::Command command = record::find_command(options.command);
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (std::string& word : command.arguments) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  execv(command.path.c_str(), arguments.data());
  record::refuse_command(command.path, errno);
}

}  // namespace rafter::cli
