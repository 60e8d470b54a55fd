// Importing from a test, in its own process.
#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/command.h"

namespace rafter::test {

std::string sample(const std::string& name);  // the text of a file in samples/

// The JSON report of files with these contents, called "0", "1" and so on. Throws Error.
nlohmann::json imported(const std::vector<std::string>& contents);
// The message that importing `content` is refused with, or "".
std::string refusal_of(const std::string& content);

// The bytes of a database that `sql` makes.
std::string database_of(const std::string& sql);

std::vector<std::string> warnings_of(const nlohmann::json& report);
std::string replaced(std::string text, const std::string& from, const std::string& to);

MATCHER_P(is_near, wanted, "") {
  return arg.is_number() && std::abs(arg.template get<double>() - wanted) <= 1e-6 * wanted;
}

}  // namespace rafter::test
