#include "model/name.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace rafter {
namespace {

constexpr std::array role_names{"", "[cold functions]", "[generated]", "[unsampled]",
                                "[interpreter]"};

std::string without_brackets(std::string_view name) {
  std::string kept;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const char letter = name[at];
    if (depth == 0 && kept.ends_with("operator")) {
      const std::size_t length =
          name.substr(at).starts_with("()") ? 2 : name.find_first_not_of("<>=-[]", at) - at;
      kept += name.substr(at, length);
      if (length >= name.size() - at) break;
      if (length > 0) {
        at += length - 1;
        continue;
      }
    }
    if (name.substr(at).starts_with("{lambda") && depth == 0) kept += "lambda";
    if (name.substr(at).starts_with("{closure") && depth == 0) kept += "closure";
    // Clang numbers a lambda that no other file can name.
    if (name.substr(at).starts_with("$_") && depth == 0) {
      kept += "lambda";
      at = std::min(name.find_first_not_of("0123456789", at + 2), name.size()) - 1;
      continue;
    }
    if (std::string_view("<({[").find(letter) != std::string_view::npos) ++depth;
    if (depth == 0) kept += letter;
    if (std::string_view(">)}]").find(letter) != std::string_view::npos && depth > 0) --depth;
  }
  return kept;
}

void erase_all(std::string& text, std::string_view part) {
  for (std::size_t at = 0; (at = text.find(part, at)) != std::string::npos;) {
    text.erase(at, part.size());
  }
}

}  // namespace

const char* Name::of(Role role) { return role_names.at(static_cast<std::size_t>(role)); }

Role Name::role() const {
  const auto found = std::ranges::find(role_names, text_);
  return found != role_names.end() ? static_cast<Role>(found - role_names.begin()) : Role::code;
}

std::string_view Name::without_parameters() const {
  std::size_t open = text_.find('(');
  while (open != std::string_view::npos &&
         (text_.substr(open).starts_with("(anonymous namespace)") ||
          text_.substr(0, open).ends_with("operator")))
    open = text_.find('(', open + 1);
  return text_.substr(0, open);
}

std::string Name::short_form() const {
  // Only C++ names hold parameters or scopes; a region's or a module's name stays whole.
  if (text_.starts_with('[') || text_.starts_with('<') ||
      (text_.find_first_of("(<") == std::string_view::npos && !has(text_, "{closure"))) {
    return std::string(text_);
  }
  std::string text(text_);
  erase_all(text, "(anonymous namespace)::");
  text = without_brackets(text);
  erase_all(text, " const");
  erase_all(text, "__cxx11::");
  if (text.find("lambda::operator()") != std::string::npos) erase_all(text, "::operator()");
  text.erase(text.find_last_not_of(" &") + 1);
  const std::size_t space = text.rfind(' ', text.find("operator"));
  if (space != std::string::npos) text.erase(0, space + 1);
  return text.empty() ? std::string(text_) : text;
}

bool Name::is_callable() const {
  const std::string name = short_form();
  return name.ends_with("::lambda") || name.ends_with("::closure") || name.ends_with("operator()");
}

}  // namespace rafter
