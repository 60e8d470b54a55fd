#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <span>

#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/files.h"
#include "cli/verbs.h"
#include "report/comparison.h"

namespace rafter::cli {
namespace {

struct CompareArguments {
  std::vector<std::string> files;
  std::vector<std::string> rules;
  std::vector<std::string> matches;
  std::optional<std::string> format;
  std::optional<std::string> output;
  bool all = false;
};

std::map<std::string, std::string> aliases_of(const std::vector<std::string>& matches,
                                              std::span<const Profile> profiles) {
  const auto is_in = [](std::span<const Profile> some, const std::string& name) {
    return std::ranges::any_of(some, [&](const Profile& profile) {
      return std::ranges::any_of(profile.kernels, [&](const Kernel& kernel) {
        return analysis::bare_name(kernel.name) == name;
      });
    });
  };
  std::map<std::string, std::string> aliases;
  for (const std::string& match : matches) {
    const std::size_t sign = std::min(match.find('='), match.size());
    const std::string first = analysis::bare_name(std::string(trimmed(match.substr(0, sign))));
    const std::string later =
        analysis::bare_name(std::string(trimmed(match.substr(std::min(sign + 1, match.size())))));
    const bool has_first = is_in(profiles.first(1), first);
    if (!has_first || !is_in(profiles.subspan(1), later)) {
      throw Error(ExitStatus::bad_input,
                  fmt::format("--match {}: {} has a kernel {}", in_quotes(match),
                              has_first ? "no later profile" : "the first profile does not",
                              in_quotes(has_first ? later : first)),
                  "write NAME=OTHER, with the first profile's name first");
    }
    aliases[later] = first;
  }
  return aliases;
}

int run(const CompareArguments& given) {
  if (given.files.size() < 2)
    throw Error(ExitStatus::bad_input, "two or more profiles are needed",
                "write 'rafter compare OLD NEW'");
  std::vector<analysis::Rule> rules;
  std::ranges::transform(given.rules, std::back_inserter(rules), analysis::rule_of);
  const Destination destination(given.output, given.format, {"json", "csv", "md"}, given.files);
  std::vector<Profile> profiles;
  std::ranges::transform(given.files, std::back_inserter(profiles), load);
  report::Compared compared{{}, analysis::compare(profiles, aliases_of(given.matches, profiles))};
  for (const std::string& file : given.files) compared.names.push_back(printable(file));
  compared.breaches = breaches_of(rules, compared.comparison, profiles, compared.names);
  destination.write(
      destination.picture()
          ? report::comparison_picture(compared, *destination.picture())
          : report::comparison(compared, destination.format(),
                               {.colour = destination.has_colour(), .all_rows = given.all}));
  for (const analysis::Breach& breach : compared.breaches)
    say(report::breach_text(compared, breach));
  return compared.breaches.empty() ? 0 : 1;
}

}  // namespace

Verb compare_verb() {
  const auto given = std::make_shared<CompareArguments>();
  return {.name = "compare",
          .summary = "Set versions or devices side by side, and fail if one got worse",
          .example = "rafter compare old.rafter new.rafter --fail-if 'bytes.DRAM > +5%'",
          .options = {{"FILE", "Profiles; each later one is held against the first", &given->files},
                      {"--fail-if",
                       "End with status 1 if a kernel or the total changes so; may be repeated",
                       &given->rules},
                      {"--match", "NAME=OTHER pairs kernels whose names differ; may be repeated",
                       &given->matches},
                      {"--format",
                       "How to print it",
                       &given->format,
                       {"text", "json", "csv", "markdown", "md"}},
                      {"-o,--output",
                       "Write to this file; .svg, .png and .pdf draw arrows on a roofline",
                       &given->output},
                      {"--all", "Show every kernel that matters", &given->all}},
          .run = [given] { return run(*given); }};
}

}  // namespace rafter::cli
