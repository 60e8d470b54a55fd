#include <fmt/format.h>

#include <filesystem>
#include <map>
#include <memory>

#include "analysis/conclusions.h"
#include "base/error.h"
#include "base/install.h"
#include "cli/files.h"
#include "cli/verbs.h"
#include "query/recipe.h"
#include "report/results.h"
#include "report/sweep.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

using report::View;

struct Arguments {
  std::optional<std::string> file;
  std::optional<std::string> format;
  std::optional<std::string> output;
  std::optional<std::string> view;
  std::optional<std::string> recipe;
  bool callers = false;
  bool all = false;
};

const std::map<std::string, View> views{{"roofline", View::roofline}, {"objects", View::objects},
                                        {"timeline", View::timeline}, {"latency", View::latency},
                                        {"sizes", View::sizes},       {"scaling", View::scaling}};

std::string follow_recipe(const std::string& name, const Profile& profile,
                          const Destination& destination) {
  const std::filesystem::path shipped = data_file(fmt::format("recipes/{}.toml", name));
  std::error_code ignored;
  const query::Recipe recipe = query::read_recipe(!std::filesystem::exists(name, ignored) &&
                                                          std::filesystem::exists(shipped, ignored)
                                                      ? shipped
                                                      : std::filesystem::path(name));
  report::Results results = run_recipe(
      recipe, query::Engine(store::database_of(profile, analysis::conclusions_of(profile))));
  if (!recipe.groups.empty())
    results.emplace_back(report::resources_grid(profile, analysis::examine(profile),
                                                {recipe.groups, recipe.shared}));
  return destination.picture()
             ? report::recipe_picture(recipe.title, results, *destination.picture())
             : report::recipe_results(recipe.title, results, destination.format(),
                                      destination.has_colour());
}

int run(const Arguments& given) {
  const std::string path = given.file.value_or(store::default_path);
  const Destination destination(given.output, given.format, {"json", "csv", "folded"}, {path});
  const std::string& format = destination.format();
  const bool has_paths = given.callers || format == "folded";
  if (has_paths ? destination.picture() || given.view || given.recipe
                : given.view && given.recipe) {
    throw Error(ExitStatus::bad_input,
                "call paths cannot be drawn, and they, --view and --recipe exclude each other",
                "ask for one of them");
  }
  const Profile profile = store::read_profile(path);
  const View view = views.at(given.view.value_or("roofline"));
  report::require_data(profile, view);
  const report::TextOptions options{.colour = destination.has_colour(),
                                    .all_rows = given.all,
                                    .groups = resource_groups(profile)};
  if (given.recipe) {
    destination.write(follow_recipe(*given.recipe, profile, destination));
  } else if (destination.picture()) {
    destination.write(report::picture(profile, *destination.picture(),
                                      given.view ? view : report::usual_view(profile)));
  } else if (format == "json") {
    destination.write(report::json(profile, given.callers, options.groups));
  } else if (format == "csv") {
    destination.write(report::csv(profile, given.callers, view, options.groups));
  } else if (format == "folded") {
    destination.write(report::folded_stacks(profile));
  } else {
    destination.write(given.callers ? report::caller_tree(profile, options)
                                    : report::view_text(profile, view, options));
  }
  return 0;
}

}  // namespace

Verb report_verb() {
  const auto given = std::make_shared<Arguments>();
  return {.name = "report",
          .summary = "Print a profile, or draw its roofline",
          .example = "rafter report -o roofline.svg",
          .options = {{"FILE", "The profile (default: profile.rafter)", &given->file},
                      {"--format",
                       "How to print it; 'folded' gives call paths for flame graphs",
                       &given->format,
                       {"text", "json", "csv", "folded"}},
                      {"-o,--output", "Write to this file; .svg, .png and .pdf draw it",
                       &given->output},
                      {"--view",
                       "What to print or draw",
                       &given->view,
                       {"roofline", "objects", "timeline", "latency", "sizes", "scaling"}},
                      {"--recipe",
                       "Run a TOML recipe, or instruction-roofline, cache-reuse or potential",
                       &given->recipe},
                      {"--callers", "Show the tree of call paths", &given->callers},
                      {"--all", "Show every row and all advice", &given->all}},
          .run = [given] { return run(*given); }};
}

}  // namespace rafter::cli
