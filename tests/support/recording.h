// Recording a program from a test, and looking into its JSON report.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/command.h"

namespace rafter::test {

// As `json::parse`, but optimised, which the tests themselves are not.
nlohmann::json parsed(const std::string& text);

class Recording {
 public:
  // Runs `rafter record -o PROFILE FLAGS -- COMMAND`, then reads the profile if there is one.
  explicit Recording(const std::vector<std::string>& command,
                     const std::vector<std::string>& flags = {}, const RunOptions& options = {});

  // Likewise, by `rafter merge FILES`.
  static Recording merged(const std::vector<std::string>& files) {
    return Recording(Words{"merge", files}, {});
  }

  const Outcome& outcome() const { return outcome_; }
  std::string profile() const { return folder_ / "profile.rafter"; }

  // `rafter report --format json --callers`. Throws if there is no profile.
  const nlohmann::json& report() const;

  // The rows of `kind` ("function", "inlined", "loop" or "region") called `name`, with or without
  // parameters after it, in the order of their ids.
  std::vector<nlohmann::json> kernels(const std::string& name, const std::string& kind) const;
  // The one of them with the most seconds. Throws, and lists what there is, if there is none.
  nlohmann::json kernel(const std::string& name, const std::string& kind = "function") const;

  bool has_warning(const std::string& id) const;

 private:
  struct Words {
    explicit Words(const char* first, std::vector<std::string> others)
        : verb(first), rest(std::move(others)) {}
    std::string verb;
    std::vector<std::string> rest;
  };
  Recording(Words words, const RunOptions& options);

  TemporaryFolder folder_;
  Outcome outcome_;
  nlohmann::json report_;
};

}  // namespace rafter::test
