#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>

#include "base/error.h"
#include "base/output_file.h"
#include "base/terminal.h"
#include "cli/verbs.h"
#include "report/report.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

struct Arguments {
  std::optional<std::string> file;
  std::optional<std::string> format;
  std::optional<std::string> output;
  std::optional<std::string> view;
  bool callers = false;
  bool all = false;
};

const std::map<std::string, report::PictureFormat> picture_formats{
    {"svg", report::PictureFormat::svg},
    {"png", report::PictureFormat::png},
    {"pdf", report::PictureFormat::pdf}};

const std::map<std::string, report::View> views{{"roofline", report::View::roofline},
                                                {"objects", report::View::objects},
                                                {"timeline", report::View::timeline},
                                                {"latency", report::View::latency}};

std::string format_of(const Arguments& given) {
  std::string ending = std::filesystem::path(given.output.value_or("")).extension();
  ending.erase(0, 1);
  std::ranges::transform(ending, ending.begin(), [](unsigned char c) { return std::tolower(c); });
  if (picture_formats.contains(ending)) {
    if (!given.format && !given.callers) return ending;
    throw Error(
        ExitStatus::bad_input,
        fmt::format("'{}' names a picture, which takes no --format or --callers", *given.output),
        "drop the option, or choose another ending");
  }
  if (given.format) return *given.format;
  if (ending == "json" || ending == "csv" || ending == "folded") return ending;
  if (ending.empty() || ending == "txt") return "text";
  throw Error(ExitStatus::bad_input,
              fmt::format("cannot tell what to write to '{}'", *given.output),
              "end the name in .svg, .png, .pdf, .txt, .json, .csv or .folded, or give --format");
}

int run(const Arguments& given) {
  const std::string path = given.file.value_or(store::default_path);
  const std::string format = format_of(given);
  const report::View view = views.at(given.view.value_or("roofline"));
  if (view != report::View::roofline && (given.callers || format == "folded")) {
    throw Error(ExitStatus::bad_input, fmt::format("--view {} has no call paths", *given.view),
                "ask for one of the two");
  }
  const Profile profile = store::read_profile(path);
  report::require_data(profile, view);
  std::optional<OutputFile> output;
  if (given.output) {
    if (std::error_code ignored; std::filesystem::equivalent(path, *given.output, ignored)) {
      throw Error(ExitStatus::bad_input, fmt::format("'{}' is the profile itself", *given.output),
                  "choose another name with -o");
    }
    output.emplace(*given.output);
  }
  const report::TextOptions options{.colour = !output && wants_colour(STDOUT_FILENO),
                                    .all_rows = given.all};
  std::string bytes;
  if (picture_formats.contains(format)) {
    bytes = report::picture(profile, picture_formats.at(format), view);
  } else if (format == "json") {
    bytes = report::json(profile, given.callers);
  } else if (format == "csv") {
    bytes = report::csv(profile, given.callers, view);
  } else if (format == "folded") {
    bytes = report::folded_stacks(profile);
  } else {
    bytes = given.callers ? report::caller_tree(profile, options)
                          : report::view_text(profile, view, options);
  }
  output ? output->write(bytes) : write_standard_output(bytes);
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
                      {"-o,--output", "Write to this file; .svg, .png and .pdf draw the roofline",
                       &given->output},
                      {"--view",
                       "What to print or draw",
                       &given->view,
                       {"roofline", "objects", "timeline", "latency"}},
                      {"--callers", "Show the tree of call paths", &given->callers},
                      {"--all", "Show every row and all advice", &given->all}},
          .run = [given] { return run(*given); }};
}

}  // namespace rafter::cli
