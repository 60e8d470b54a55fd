#include <fcntl.h>

#include <cstdlib>
#include <memory>

#include "base/descriptor.h"
#include "base/tool.h"
#include "cli/files.h"
#include "cli/pages.h"
#include "cli/verbs.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

struct ViewArguments {
  std::vector<std::string> files;
  std::vector<std::string> recipes;
  std::optional<std::string> output;
  bool no_source = false;
};

bool is_set(const char* variable) {
  return std::getenv(variable) != nullptr && *std::getenv(variable) != '\0';
}

int run(ViewArguments given) {
  if (given.files.empty()) given.files = {store::default_path};
  const std::string path =
      std::filesystem::absolute(
          given.output.value_or(
              std::filesystem::path(given.files.front()).replace_extension("html")))
          .lexically_normal();
  Destination(path, "html", {}, given.files)
      .write(page_of(given.files, given.recipes, !given.no_source));
  write_standard_output(path + "\n");
  if (is_set("SSH_CONNECTION") || !(is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"))) return 0;
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  run_tool({"setsid", "--fork", "xdg-open", path}, nowhere.get());
  return 0;
}

}  // namespace

Verb view_verb() {
  const auto given = std::make_shared<ViewArguments>();
  return {
      .name = "view",
      .summary = "Write the dashboard as one page, print its path, and open it",
      .example = "rafter view old.rafter new.rafter",
      .options =
          {{"FILE", "Profiles (default: profile.rafter); several are compared", &given->files},
           {"-o,--output", "The page to write (default: beside the first profile)", &given->output},
           {"--recipe", "Add a recipe's tables and charts; may be repeated", &given->recipes},
           {"--no-source", "Leave source lines and assembly out", &given->no_source}},
      .run = [given] { return run(*given); }};
}

}  // namespace rafter::cli
