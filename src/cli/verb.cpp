#include "cli/verb.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/output_file.h"
#include "cli/shell_help.h"

namespace rafter::cli {
namespace {

void declare(CLI::App& app, const Verb& verb) {
  CLI::App* parser = app.add_subcommand(verb.name, verb.summary);
  parser->footer("Example: " + verb.example);
  for (const Option& option : verb.options) {
    CLI::Option* declared = std::visit(
        [&](auto* target) {
          if constexpr (std::is_same_v<decltype(target), bool*>) {
            return parser->add_flag(option.names, *target, option.help);
          } else {
            return parser->add_option(option.names, *target, option.help);
          }
        },
        option.target);
    // Such an option is repeated, and each time takes one word as it is.
    if (std::holds_alternative<std::vector<std::string>*>(option.target) &&
        option.names.starts_with('-'))
      declared->allow_extra_args(false);
    if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
  }
}

// The command is cut off before parsing: its words are the program's, and the option library
// would read brackets and commas in them as lists.
void take_command(const Verb& verb, const CLI::App& parser, std::vector<std::string>& arguments) {
  auto word = arguments.begin() + 1;
  while (word != arguments.end() && word->starts_with('-') && *word != "--") {
    const CLI::Option* option = parser.get_option_no_throw(*word++);
    if (option != nullptr && option->get_items_expected_max() > 0 && word != arguments.end())
      ++word;
  }
  verb.command->assign(word != arguments.end() && *word == "--" ? word + 1 : word, arguments.end());
  arguments.erase(word, arguments.end());
}

}  // namespace

int run_verb(const std::vector<Verb>& verbs, std::vector<std::string> arguments) {
  CLI::App app("Rafter: which loop is how far from what this machine can do, and why.", "rafter");
  app.set_version_flag("--version", "rafter " RAFTER_VERSION);
  std::string generate;
  app.add_option("--generate", generate, "Print the manual page, or a shell's completions")
      ->check(CLI::IsMember({"man", "bash", "zsh"}));
  app.footer("Start with: rafter record -- ./app\nEach command's --help has an example.");
  app.require_subcommand(0, 1);
  for (const Verb& verb : verbs) declare(app, verb);

  const auto verb =
      arguments.empty() ? verbs.end() : std::ranges::find(verbs, arguments.front(), &Verb::name);
  const std::string hint =
      fmt::format("see 'rafter {}--help'", verb == verbs.end() ? "" : verb->name + " ");
  if (verb != verbs.end() && verb->command != nullptr) {
    take_command(*verb, *app.get_subcommand(verb->name), arguments);
  }
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw Error(ExitStatus::bad_input, error.what(), hint);
  }
  if (!generate.empty()) {
    write_standard_output(shell_help(verbs, generate));
    return 0;
  }
  if (verb == verbs.end()) throw Error(ExitStatus::bad_input, "no command was given", hint);
  return verb->run();
}

}  // namespace rafter::cli
