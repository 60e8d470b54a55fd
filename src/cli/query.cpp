#include "query/query.h"

#include <memory>

#include "analysis/advice/conclusions.h"
#include "base/error.h"
#include "cli/files.h"
#include "cli/verbs.h"
#include "report/results.h"
#include "store/store.h"

namespace rafter::cli {

Verb query_verb() {
  struct Arguments {
    std::optional<std::string> file;
    std::optional<std::string> sql;
    std::optional<std::string> format;
    std::optional<std::string> output;
  };
  const auto given = std::make_shared<Arguments>();
  return {
      .name = "query",
      .summary = "Run read-only SQL over a profile's views",
      .example = "rafter query profile.rafter 'SELECT name, line, seconds, bound FROM hot LIMIT 5'",
      .options = {{"FILE", "The profile", &given->file},
                  {"SQL", "One SELECT", &given->sql},
                  {"--format",
                   "How to print its result",
                   &given->format,
                   {"text", "table", "csv", "json", "markdown", "md"}},
                  {"-o,--output", "Write to this file", &given->output}},
      .run = [given] {
        if (!given->sql)
          throw Error(ExitStatus::bad_input, "a profile and a query are needed",
                      "write 'rafter query FILE SQL'");
        const Destination destination(given->output, given->format, {"json", "csv", "md"},
                                      {*given->file});
        if (destination.picture())
          throw Error(ExitStatus::bad_input, "a query cannot be drawn", "make it a recipe's chart");
        const Profile profile = load(*given->file);
        const Grid grid =
            query::Engine(store::database_of(profile, analysis::conclusions_of(profile)))
                .run(*given->sql);
        destination.write(
            report::query_result(grid, destination.format(), destination.has_colour()));
        return 0;
      }};
}

}  // namespace rafter::cli
