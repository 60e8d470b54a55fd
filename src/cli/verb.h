// How a verb describes itself, so that only the parser includes the option library.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace rafter::cli {

struct Option {
  std::string names;  // "-o,--output", or a bare word for a positional argument
  std::string help;
  // A bool makes a flag. The verb's `run` keeps the target alive.
  std::variant<bool*, std::optional<std::string>*, std::optional<double>*,
               std::vector<std::string>*>
      target;
  std::vector<std::string> choices;
};

struct Verb {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options;
  // If set, receives the arguments from the first that is not an option, or after "--".
  std::vector<std::string>* command = nullptr;
  std::function<int()> run;  // returns the exit status
};

// Runs the verb that the arguments name, or prints help. Throws Error on wrong usage.
int run_verb(const std::vector<Verb>& verbs, std::vector<std::string> arguments);

}  // namespace rafter::cli
