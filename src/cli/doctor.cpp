#include <fmt/format.h>

#include <memory>

#include "base/output_file.h"
#include "cli/machine_cache.h"
#include "cli/verbs.h"
#include "import/formats/read.h"
#include "import/recipes.h"
#include "record/abilities.h"

namespace rafter::cli {
namespace {

int run() {
  std::vector<record::Ability> abilities = record::probe_abilities();
  const std::optional<Profile> roofs = cached_machine();
  abilities.push_back(
      {"cached roofs", roofs.has_value(),
       roofs ? fmt::format("{}, {} CPUs; 'rafter machine' measures them again",
                           roofs->devices.front().name, roofs->devices.front().allowed_cpus)
             : "'rafter machine' or the first 'rafter record' measures them"});
  std::string text;
  for (const record::Ability& ability : abilities) {
    text += fmt::format("{:<19}{:<5}{}\n", ability.name, ability.present ? "yes" : "no",
                        ability.detail);
  }
  write_standard_output(text);
  return 0;
}

}  // namespace

Verb doctor_verb() {
  const auto tool = std::make_shared<std::optional<std::string>>();
  return {.name = "doctor",
          .summary = "Show what this machine allows, and how to get the rest",
          .example = "rafter doctor --recipe ncu",
          .options = {{"--recipe", "Print the commands that make this tool collect a roofline",
                       tool.get(), import::format_names()}},
          .run = [tool] {
            if (!*tool) return run();
            write_standard_output(import::recipe_of(**tool));
            return 0;
          }};
}

}  // namespace rafter::cli
