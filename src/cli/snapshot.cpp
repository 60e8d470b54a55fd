#include <memory>

#include "base/error.h"
#include "cli/files.h"
#include "cli/launched.h"
#include "cli/verbs.h"
#include "record/live/desk.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

struct SnapshotArguments {
  std::optional<std::string> process;
  std::optional<std::string> output;
  bool reset = false;
  bool quiet = false;
};

int take_snapshot(const SnapshotArguments& given) {
  if (!given.process)
    throw Error(ExitStatus::bad_input, "no process was given",
                "write 'rafter snapshot PID -o FILE'");
  // Not the recording's own default, which its next checkpoint would replace.
  const std::string name = given.output.value_or("snapshot.rafter");
  const OutputFile output(name, OutputFile::Earlier::keep_as_old);
  output.write(record::ask_for_snapshot(process_id_in(*given.process), given.reset));
  if (!given.quiet && std::filesystem::is_regular_file(name) && store::is_profile(name))
    summarise(load(name), name);
  return 0;
}

}  // namespace

Verb snapshot_verb() {
  const auto given = std::make_shared<SnapshotArguments>();
  return {.name = "snapshot",
          .summary = "Save the profile so far of a 'rafter record' that is running",
          .example = "rafter snapshot 4242 --reset -o hour-1.rafter",
          .options = {{"pid", "The process id of 'rafter record'", &given->process},
                      {"-o,--output", "The profile to write (default: snapshot.rafter)",
                       &given->output},
                      {"--reset", "Start the recording's next window", &given->reset},
                      {"--quiet", "Print no summary", &given->quiet}},
          .run = [given] { return take_snapshot(*given); }};
}

}  // namespace rafter::cli
