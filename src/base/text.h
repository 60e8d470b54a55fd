// Small things done to text. Letter case is that of ASCII.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rafter {

std::string_view trimmed(std::string_view text);

// The pieces between runs of `separators`.
std::vector<std::string_view> words_of(std::string_view text, std::string_view separators = " \t");

// A name without its spelling: small letters and digits, with one '_' for each run of anything
// else. "Kernel Name", "kernel_name" and "KERNEL-NAME:" have the same key.
std::string key_of(std::string_view name);

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
inline bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }
bool all_digits(std::string_view text);  // false if it is empty

// For a message: in quotes, on one line, and cut short if it is long.
std::string in_quotes(std::string_view text);

// "a, b, c and 7 more"
std::string listed(const std::vector<std::string>& names, std::size_t most = 4);

}  // namespace rafter
