#include <unistd.h>

#include <memory>

#include "base/output_file.h"
#include "base/terminal.h"
#include "cli/machine_cache.h"
#include "cli/verbs.h"
#include "report/report.h"
#include "store/store.h"

namespace rafter::cli {

Verb machine_verb() {
  struct Arguments {
    std::optional<std::string> output;
    std::optional<std::string> format;
    bool opencl_cpu = false;
  };
  const auto given = std::make_shared<Arguments>();
  return {.name = "machine",
          .summary = "Measure this machine's roofs, and cache them for 'record'",
          .example = "rafter machine -o roofs.rafter",
          .options = {{"-o,--output", "Also write them as a profile", &given->output},
                      {"--format", "How to print them", &given->format, {"text", "json"}},
                      {"--opencl-cpu", "Also measure processors that OpenCL offers, such as PoCL's",
                       &given->opencl_cpu}},
          .run = [given] {
            std::optional<OutputFile> output;
            if (given->output) output.emplace(*given->output, OutputFile::Earlier::keep_as_old);
            Profile profile = measure_machine();
            measure_gpus(given->opencl_cpu, profile);
            if (output) store::write_profile(profile, *output);
            write_standard_output(
                given->format == "json"
                    ? report::json(profile, false)
                    : report::summary(profile, {.colour = wants_colour(STDOUT_FILENO)}));
            return 0;
          }};
}

}  // namespace rafter::cli
