#include <unistd.h>

#include <map>
#include <memory>

#include "base/error.h"
#include "cli/files.h"
#include "cli/pages.h"
#include "cli/verbs.h"
#include "report/export/export.h"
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
  std::optional<std::string> measure;
  bool callers = false;
  bool all = false;
  bool no_source = false;
};

const std::map<std::string, View> views{{"roofline", View::roofline}, {"objects", View::objects},
                                        {"timeline", View::timeline}, {"latency", View::latency},
                                        {"ranks", View::ranks},       {"sizes", View::sizes},
                                        {"scaling", View::scaling}};

using Export = std::string (*)(const Profile&, const ReportArguments&);
const std::map<std::string, Export> exports{
    {"folded",
     [](auto& profile, auto& given) {
       return report::folded_stacks(profile, given.measure.value_or("seconds"));
     }},
    {"pprof", [](auto& profile, auto&) { return report::pprof(profile); }},
    {"callgrind", [](auto& profile, auto&) { return report::callgrind(profile); }},
    {"trace", [](auto& profile, auto&) { return report::trace(profile); }},
    {"lines", [](auto& profile, auto&) { return report::advice_lines(profile); }},
    {"sarif",
     [](auto& profile, auto&) { return report::sarif(profile, std::filesystem::current_path()); }}};

void refuse_misfits(const ReportArguments& given, const Destination& destination) {
  const std::string& format = destination.format();
  const auto refuse = [](bool is_wrong, const std::string& what, const char* hint) {
    if (is_wrong) throw Error(ExitStatus::bad_input, what, hint);
  };
  refuse(given.measure && format != "folded", "--measure is for folded stacks",
         "add --format folded");
  if (format == "html") return;
  refuse(given.no_source, "--no-source is for a page",
         "give -o a name that ends in .html, or record with --no-source");
  refuse(given.callers || format == "folded" ? destination.picture() || given.view || given.recipe
                                             : given.view && given.recipe,
         "call paths cannot be drawn, and they, --view and --recipe exclude each other",
         "ask for one of them");
  refuse(exports.contains(format) && (given.view || given.recipe),
         "--format " + format + " takes no --view or --recipe", "ask for one of them");
  refuse(format == "pprof" && !given.output && isatty(STDOUT_FILENO) != 0,
         "pprof's format is not text", "write it to a file with -o");
}

std::string recipe_output(const std::string& name, const Profile& profile,
                          const Destination& destination) {
  const auto [title, results] = follow_recipe(name, profile);
  return destination.picture() ? report::recipe_picture(title, results, *destination.picture())
                               : report::recipe_results(title, results, destination.format(),
                                                        destination.has_colour());
}

int run(const ReportArguments& given) {
  const std::string path = given.file.value_or(store::default_path);
  const Destination destination(
      given.output, given.format,
      {"html", "json", "csv", "md", "folded", "pprof", "callgrind", "trace", "sarif"}, {path});
  const std::string& format = destination.format();
  refuse_misfits(given, destination);
  if (format == "html") {
    destination.write(
        page_of({path}, given.recipe ? std::vector{*given.recipe} : std::vector<std::string>(),
                !given.no_source));
    return 0;
  }
  const Profile profile = load(path);
  const View view = views.at(given.view.value_or("roofline"));
  report::require_data(profile, view);
  const report::TextOptions options{.colour = destination.has_colour() && format != "markdown",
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
  } else if (exports.contains(format)) {
    destination.write(exports.at(format)(profile, given));
  } else if (format == "markdown" && view == View::roofline && !given.callers) {
    destination.write(report::markdown_summary(profile, options));
  } else {
    const std::string text = given.callers ? report::caller_tree(profile, options)
                                           : report::view_text(profile, view, options);
    destination.write(format == "markdown" ? report::markdown_block(text) : text);
  }
  return 0;
}

}  // namespace

Verb report_verb() {
  const auto given = std::make_shared<ReportArguments>();
  return {.name = "report",
          .summary = "Print a profile, draw its roofline, or export it",
          .example = "rafter report -o roofline.svg",
          .options =
              {{"FILE", "The profile (default: profile.rafter)", &given->file},
               {"--format",
                "How to print it, or for which tool; 'lines' and 'sarif' give the advice",
                &given->format,
                {"text", "json", "csv", "markdown", "md", "folded", "pprof", "callgrind", "trace",
                 "lines", "sarif"}},
               {"--measure",
                "What folded stacks weigh (default: seconds)",
                &given->measure,
                {"seconds", "instructions", "flops", "L1", "L2", "L3", "HBM", "DRAM"}},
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
