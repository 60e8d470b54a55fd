#include "merge/merge.h"

#include <fmt/format.h>

#include <memory>

#include "base/error.h"
#include "cli/files.h"
#include "cli/machine_cache.h"
#include "cli/verbs.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

struct MergeArguments {
  std::vector<std::string> files;
  std::optional<std::string> output;
};

int run(const MergeArguments& given) {
  if (given.files.empty()) {
    throw Error(ExitStatus::bad_input, "no file was given",
                "write 'rafter merge rank-*.rafter -o job.rafter'");
  }
  const std::string path = given.output.value_or(store::default_path);
  refuse_if_input(path, given.files);
  const OutputFile output(path, OutputFile::Earlier::keep_as_old);
  Profile profile = merge::merge(given.files);
  conceal(profile);
  add_missing_roofs(profile);
  save(profile, output);
  summarise(profile, given.output);
  return 0;
}

}  // namespace

Verb merge_verb() {
  const auto given = std::make_shared<MergeArguments>();
  return {.name = "merge",
          .summary = "Make one profile of the files of MPI ranks, or of separate passes",
          .example = "rafter merge rank-*.rafter -o job.rafter",
          .options = {{"FILE", "The profiles", &given->files},
                      {"-o,--output", "The profile to write (default: profile.rafter)",
                       &given->output}},
          .run = [given] { return run(*given); }};
}

}  // namespace rafter::cli
