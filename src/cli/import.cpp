#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "base/error.h"
#include "base/terminal.h"
#include "cli/files.h"
#include "cli/verbs.h"
#include "import/formats/read.h"
#include "import/join/join.h"
#include "report/report.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

struct ImportArguments {
  std::vector<std::string> files;
  std::optional<std::string> output;
  std::optional<std::string> from;
  std::optional<std::string> machine;
  std::optional<std::string> decimal;
};

std::map<import::Machine, Device> roofs_in(const std::string& path,
                                           std::optional<import::Mark> decimal) {
  std::map<import::Machine, Device> roofs;
  if (store::is_profile(path)) {
    for (const Device& device : store::read_profile(path).devices) {
      roofs[{device.kind, device.name.starts_with("unknown ") ? "" : device.name}] = device;
    }
  } else {
    for (import::Reading& reading : import::read_file(path, {.decimal = decimal}))
      roofs.merge(reading.devices);
  }
  std::erase_if(roofs, [](const auto& entry) { return entry.second.roofs.empty(); });
  if (roofs.empty()) {
    throw Error(
        ExitStatus::bad_input, fmt::format("'{}' has no roofs", printable(path)),
        "give --machine a file from 'rafter machine -o', ERT, Advisor or rocprofiler-compute");
  }
  return roofs;
}

int run(const ImportArguments& given) {
  if (given.files.empty()) {
    throw Error(ExitStatus::bad_input, "no file was given", "write 'rafter import FILE...'");
  }
  const OutputFile output(given.output.value_or(store::default_path),
                          OutputFile::Earlier::keep_as_old);
  import::ReadOptions options{.format = given.from};
  if (given.decimal)
    options.decimal = given.decimal == "point" ? import::Mark::point : import::Mark::comma;
  import::Readings readings;
  for (const std::string& file : given.files) {
    if (std::error_code ignored; std::filesystem::equivalent(file, output.name(), ignored)) {
      throw Error(ExitStatus::bad_input,
                  fmt::format("'{}' is also the file to write", printable(file)),
                  "choose another name with -o");
    }
    std::ranges::move(import::read_file(file, options), std::back_inserter(readings));
  }
  Profile profile =
      given.machine ? import::join(std::move(readings), roofs_in(*given.machine, options.decimal))
                    : import::join(std::move(readings));
  conceal(profile);
  save(profile, output);
  summarise(profile, given.output);
  return 0;
}

}  // namespace

Verb import_verb() {
  const auto given = std::make_shared<ImportArguments>();
  return {
      .name = "import",
      .summary = "Turn other profilers' output into a profile, joining the files by kernel",
      .example = "rafter import ncu.csv -o gpu.rafter",
      .options = {{"FILE", "Files to read; - is standard input", &given->files},
                  {"-o,--output", "The profile to write (default: profile.rafter)", &given->output},
                  {"--from", "The files' format, where their content does not tell", &given->from,
                   import::format_names()},
                  {"--machine", "Take the roofs from this profile or file of roofs",
                   &given->machine},
                  {"--decimal",
                   "Which mark starts a fraction, where a file leaves it in doubt",
                   &given->decimal,
                   {"point", "comma"}}},
      .run = [given] { return run(*given); }};
}

}  // namespace rafter::cli
