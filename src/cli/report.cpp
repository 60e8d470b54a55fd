#include <map>
#include <memory>

#include "base/error.h"
#include "cli/files.h"
#include "cli/pages.h"
#include "cli/verbs.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

using report::View;

struct ReportArguments {
  std::optional<std::string> file;
  std::optional<std::string> format;
  std::optional<std::string> output;
  std::optional<std::string> view;
  std::optional<std::string> recipe;
  bool callers = false;
  bool all = false;
  bool no_source = false;
};

const std::map<std::string, View> views{{"roofline", View::roofline}, {"objects", View::objects},
                                        {"timeline", View::timeline}, {"latency", View::latency},
                                        {"ranks", View::ranks},       {"sizes", View::sizes},
                                        {"scaling", View::scaling}};

std::string recipe_output(const std::string& name, const Profile& profile,
                          const Destination& destination) {
  const auto [title, results] = follow_recipe(name, profile);
  return destination.picture() ? report::recipe_picture(title, results, *destination.picture())
                               : report::recipe_results(title, results, destination.format(),
                                                        destination.has_colour());
}

int run(const ReportArguments& given) {
  const std::string path = given.file.value_or(store::default_path);
  const Destination destination(given.output, given.format, {"html", "json", "csv", "folded"},
                                {path});
  const std::string& format = destination.format();
  if (format == "html") {
    destination.write(
        page_of({path}, given.recipe ? std::vector{*given.recipe} : std::vector<std::string>(),
                !given.no_source));
    return 0;
  }
  if (given.no_source)
    throw Error(ExitStatus::bad_input, "--no-source is for a page",
                "give -o a name that ends in .html, or record with --no-source");
  const bool has_paths = given.callers || format == "folded";
  if (has_paths ? destination.picture() || given.view || given.recipe
                : given.view && given.recipe) {
    throw Error(ExitStatus::bad_input,
                "call paths cannot be drawn, and they, --view and --recipe exclude each other",
                "ask for one of them");
  }
  const Profile profile = load(path);
  const View view = views.at(given.view.value_or("roofline"));
  report::require_data(profile, view);
  const report::TextOptions options{.colour = destination.has_colour(),
                                    .all_rows = given.all,
                                    .groups = resource_groups(profile)};
  if (given.recipe) {
    destination.write(recipe_output(*given.recipe, profile, destination));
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
  const auto given = std::make_shared<ReportArguments>();
  return {.name = "report",
          .summary = "Print a profile, or draw its roofline",
          .example = "rafter report -o roofline.svg",
          .options =
              {{"FILE", "The profile (default: profile.rafter)", &given->file},
               {"--format",
                "How to print it; 'folded' gives call paths for flame graphs",
                &given->format,
                {"text", "json", "csv", "folded"}},
               {"-o,--output",
                "Write to this file; .svg, .png and .pdf draw it, and .html is the dashboard",
                &given->output},
               {"--view",
                "What to print or draw",
                &given->view,
                {"roofline", "objects", "timeline", "latency", "ranks", "sizes", "scaling"}},
               {"--recipe", "Run a TOML recipe, or instruction-roofline, cache-reuse or potential",
                &given->recipe},
               {"--callers", "Show the tree of call paths", &given->callers},
               {"--no-source", "Leave source lines and assembly out of a page", &given->no_source},
               {"--all", "Show every row and all advice", &given->all}},
          .run = [given] { return run(*given); }};
}

}  // namespace rafter::cli
