#include <unistd.h>

#include <memory>

#include "base/error.h"
#include "base/output_file.h"
#include "base/terminal.h"
#include "cli/files.h"
#include "cli/machine_cache.h"
#include "cli/verbs.h"
#include "launch/placement.h"
#include "report/report.h"

namespace rafter::cli {

Verb machine_verb() {
  struct Arguments {
    std::optional<std::string> output;
    std::optional<std::string> format;
    bool opencl_cpu = false;
    bool saturation = false;
  };
  const auto given = std::make_shared<Arguments>();
  return {
      .name = "machine",
      .summary = "Measure this machine's roofs, and cache them for 'record'",
      .example = "rafter machine -o roofs.rafter",
      .options = {{"-o,--output", "Also write them as a profile", &given->output},
                  {"--format", "How to print them", &given->format, {"text", "json"}},
                  {"--saturation",
                   "Also measure throughput against size, and the size that saturates each device",
                   &given->saturation},
                  {"--opencl-cpu", "Also measure processors that OpenCL offers, such as PoCL's",
                   &given->opencl_cpu}},
      .run = [given] {
        if (const auto placement = launch::own_placement();
            placement && placement->neighbours > 1) {
          throw Error(ExitStatus::bad_input,
                      "several ranks on this node would disturb each other's roofs",
                      "run one task on a whole node, as in 'srun -N1 -n1 --exclusive "
                      "--cpu-bind=none rafter machine'");
        }
        std::optional<OutputFile> output;
        if (given->output) output.emplace(*given->output, OutputFile::Earlier::keep_as_old);
        Profile profile = measure_machine();
        measure_further(given->opencl_cpu, given->saturation, profile);
        if (output) save(profile, *output);
        write_standard_output(
            given->format == "json"
                ? report::json(profile, false)
                : report::summary(profile, {.colour = wants_colour(STDOUT_FILENO)}));
        return 0;
      }};
}

}  // namespace rafter::cli
