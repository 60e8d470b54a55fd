// Advice where an editor or a code review shows it.
#include <fmt/format.h>

#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "report/advice.h"
#include "report/export/export.h"
#include "report/names.h"
#include "report/values.h"

namespace rafter::report {
namespace {

std::string message_of(const analysis::Advice& advice) {
  return printable(fmt::format("{} {} By Rafter's model that saves {}.", advice.evidence,
                               advice.change, format_seconds(advice.saved_seconds)));
}

std::string percent_encoded(const std::string& path) {
  std::string uri;
  for (const char letter : path) {
    uri += is_letter(letter) || is_digit(letter) || has("/-._~", {&letter, 1})
               ? std::string(1, letter)
               : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return uri;
}

// A review matches only paths within its repository.
std::string uri_of(const std::filesystem::path& file, const std::filesystem::path& root) {
  const std::filesystem::path whole = (root / file).lexically_normal();
  const std::filesystem::path relative = whole.lexically_relative(root);
  return relative.empty() || *relative.begin() == ".." ? "file://" + percent_encoded(whole)
                                                       : percent_encoded(relative);
}

// In SARIF, "[a](b)" is a link and "{0}" a placeholder. Some viewers show a needless backslash.
std::string as_plain_text(const std::string& text) {
  const bool may_link = has(text, "](");
  std::string plain;
  for (const char letter : text) {
    if (may_link && has("[]\\", {&letter, 1})) plain += '\\';
    plain.append(has("{}", {&letter, 1}) ? 2 : 1, letter);
  }
  return plain;
}

Json sarif_result(const analysis::Advice& advice, const std::filesystem::path& root) {
  Json location;
  location["logicalLocations"][0]["name"] = advice.kernels.front()->short_name();
  if (advice.file) {
    location["physicalLocation"]["artifactLocation"]["uri"] = uri_of(*advice.file, root);
    if (advice.line > 0) location["physicalLocation"]["region"]["startLine"] = *advice.line;
  }
  return {{"ruleId", advice.id},
          {"level", "warning"},
          {"message", {{"text", as_plain_text(message_of(advice))}}},
          {"locations", Json::array({location})},
          {"properties", {{"saves_seconds", advice.saved_seconds}}}};
}

}  // namespace

std::string advice_lines(const Profile& profile) {
  std::string text;
  for (const analysis::Advice& advice : analysis::advise(profile, analysis::examine(profile))) {
    const std::string place = advice.file && advice.line
                                  ? fmt::format("{}:{}", printable(*advice.file), *advice.line)
                                  : label(*advice.kernels.front(), 80);
    text += fmt::format("{}: warning: {} [{}]\n", place, message_of(advice), advice.id);
  }
  return text;
}

std::string sarif(const Profile& profile, const std::filesystem::path& root) {
  Json run;
  run["tool"]["driver"]["name"] = "Rafter";
  run["results"] = list(analysis::advise(profile, analysis::examine(profile)),
                        [&](const analysis::Advice& advice) { return sarif_result(advice, root); });
  return printed({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                  {"version", "2.1.0"},
                  {"runs", Json::array({run})}});
}

}  // namespace rafter::report
