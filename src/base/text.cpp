#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/terminal.h"

namespace rafter {

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && static_cast<unsigned char>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<unsigned char>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> words_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != text.npos;) {
    words.push_back(text.substr(at, text.find_first_of(separators, at) - at));
    at += words.back().size();
  }
  return words;
}

std::string key_of(std::string_view name) {
  std::string key;
  key.reserve(name.size());
  for (const char letter : name) {
    if (is_letter(letter) || is_digit(letter)) {
      key += static_cast<char>(letter | 0x20);
    } else if (!key.empty() && key.back() != '_') {
      key += '_';
    }
  }
  if (key.ends_with('_')) key.pop_back();
  return key;
}

bool all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

std::string in_quotes(std::string_view text) {
  std::size_t kept = std::min<std::size_t>(text.size(), 60);
  while (kept > 0 && kept < text.size() && (text[kept] & 0xc0) == 0x80) --kept;
  return fmt::format("'{}{}'", printable(text.substr(0, kept)), kept < text.size() ? "..." : "");
}

std::string listed(const std::vector<std::string>& names, std::size_t most) {
  const auto shown = static_cast<std::ptrdiff_t>(std::min(names.size(), most));
  const std::string text = fmt::format("{}", fmt::join(names.begin(), names.begin() + shown, ", "));
  return names.size() <= most ? text : fmt::format("{} and {} more", text, names.size() - most);
}

}  // namespace rafter
