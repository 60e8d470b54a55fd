#include "base/privacy.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"

namespace rafter {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_alphanumeric(char letter) { return is_letter(letter) || is_digit(letter); }
bool is_of_name(char letter) { return is_alphanumeric(letter) || has("_-.", {&letter, 1}); }

bool is_among(std::string_view word, std::string_view list) {
  return std::ranges::count(words_of(list), word) != 0;
}

// "--apiKey", "API_KEY" and "api-key" are all "api_key".
std::string spelt_out(std::string_view name) {
  std::string spaced;
  for (const char letter : name) {
    if (letter >= 'A' && letter <= 'Z' && !spaced.empty() && spaced.back() >= 'a') spaced += ' ';
    spaced += letter;
  }
  return key_of(spaced);
}

// The last word says what a value is: "--token-file" is a file, and "--max-tokens" a number.
bool is_secret(std::string_view name, std::string_view value) {
  const std::string key = spelt_out(name);
  const std::vector<std::string_view> words = words_of(key, "_");
  if (words.empty() || value.empty() || value == mask) return false;
  const auto has_any = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](std::string_view word) { return is_among(word, list); });
  };
  if (is_among(words.front(), "no ask prompt use skip show")) return false;
  const std::string_view last = words.back();
  const bool is_small_number = all_digits(value) && value.size() < 4;
  if (last.ends_with("token"))
    return !is_small_number && !has_any("max min num per eos bos pad unk stop");
  if (is_among(last, "pass pwd pw auth")) return !is_small_number && !value.starts_with('/');
  if (last == "key") {
    return has_any("api access secret private auth account license licence encryption") ||
           (value.size() >= 16 && !has(value, "/") && std::ranges::any_of(value, is_digit));
  }
  return std::ranges::any_of(
      words_of("password passwd passphrase secret apikey accesskey secretkey credential "
               "credentials authorization cookie"),
      [&](std::string_view ending) { return last.ends_with(ending); });
}

class Masker {
 public:
  std::vector<std::string> found;

  // One argument that is all a value, spaces included, as in "--password=two words".
  void mask_argument(std::string& word, std::string_view before) {
    const std::size_t sign = name_end(word, 0);
    if (before.starts_with('-') && name_end(before, 0) == before.size() && !word.starts_with('-')) {
      if (is_secret(before, word)) return cover(word, 0, word.size());
      mask_login(word, before, 0, word.size());
    }
    if (sign == word.size() || word[sign] != '=') return;
    const std::size_t end = word.starts_with('-') ? word.size() : next_setting(word, sign);
    if (is_secret(word.substr(0, sign), word.substr(sign + 1, end - sign - 1)))
      cover(word, sign + 1, end);
  }

  // A script, a URL, a header, JSON, or a list of settings.
  void mask_within(std::string& text) {
    mask_urls(text);
    for (std::size_t at = 0; at < text.size(); ++at) {
      const std::size_t end = name_end(text, at);
      if (end == at) continue;
      const std::string name = text.substr(at, end - at);
      if (is_well_known(name)) {
        cover(text, at, end);
        continue;
      }
      const auto [first, last] = value_after(text, name, end);
      if (is_secret(name, text.substr(first, last - first))) cover(text, first, last);
      mask_login(text, name, first, last);
      at = end;
    }
  }

 private:
  static std::size_t name_end(std::string_view text, std::size_t at) {
    while (at < text.size() && is_of_name(text[at])) ++at;
    return at;
  }

  static std::size_t next_setting(std::string_view text, std::size_t at) {
    while ((at = text.find_first_of(" ;&,", at + 1)) != npos) {
      const std::size_t end = name_end(text, at + 1);
      if (end > at + 1 && text.substr(end).starts_with('=')) return at;
    }
    return text.size();
  }

  static bool is_well_known(std::string_view word) {
    std::size_t longest_run = 0;
    for (const std::string_view run : words_of(word, "_-."))
      longest_run = std::max(longest_run, run.size());
    return longest_run >= 20 &&
           std::ranges::any_of(words_of("ghp_ gho_ ghs_ github_pat_ glpat- hf_ sk- xoxb- xoxp-"),
                               [&](std::string_view prefix) { return word.starts_with(prefix); });
  }

  // Where it begins and ends; empty if the name has none.
  static std::pair<std::size_t, std::size_t> value_after(std::string_view text,
                                                         std::string_view name, std::size_t at) {
    const auto skip = [&](std::string_view part) {
      const bool is_there = text.substr(at).starts_with(part);
      at += is_there ? part.size() : 0;
      return is_there;
    };
    if (!skip("=") && !skip("\":") && !skip("':") && !skip(": ") &&
        !(skip(":") && is_among(key_of(name), "authorization x_api_key")) &&
        !(name.starts_with('-') && skip(" ") && !text.substr(at).starts_with('-')))
      return {at, at};
    while (skip(" ") || skip("Bearer ") || skip("Basic ") || skip("token ")) {
    }
    const std::string_view ends = skip("\"") ? "\"" : skip("'") ? "'" : " \t\n&;\"'";
    return {at, std::min(text.find_first_of(ends, at), text.size())};
  }

  // As curl takes it: "--user name:password". Two numbers are a user and a group.
  void mask_login(std::string& text, std::string_view name, std::size_t first, std::size_t last) {
    if (name != "-u" && name != "--user") return;
    const std::size_t colon = text.find(':', first);
    if (colon < last && !all_digits(text.substr(first, colon - first)) &&
        text.compare(colon, 3, "://") != 0)
      cover(text, colon + 1, last);
  }

  void mask_urls(std::string& text) {
    for (std::size_t at = 0; (at = text.find("://", at)) != npos;) {
      at += 3;
      const std::string_view host =
          std::string_view(text).substr(at, text.find_first_of("/ \t\n\"", at) - at);
      if (has(host, "@") && host.find(':') < host.rfind('@'))
        cover(text, at + host.find(':') + 1, at + host.rfind('@'));
    }
  }

  void cover(std::string& text, std::size_t first, std::size_t last) {
    if (first == last || text.compare(first, last - first, mask) == 0) return;
    found.push_back(text.substr(first, last - first));
    text.replace(first, last - first, mask);
  }
};

}  // namespace

std::vector<std::string> mask_secrets(std::vector<std::string>& command) {
  Masker masker;
  for (std::size_t index = 0; index < command.size(); ++index) {
    // An imported command is one word, and a shell's follows -c.
    const std::string before = index == 0 ? "-c" : command[index - 1];
    if (!is_among(before, "-c -ec -lc -xc")) masker.mask_argument(command[index], before);
    masker.mask_within(command[index]);
  }
  return std::move(masker.found);
}

std::string without(const std::vector<std::string>& secrets, std::string text) {
  for (const std::string& secret : secrets) {
    for (std::size_t at = 0; secret.size() >= 4 && (at = text.find(secret, at)) != npos;)
      text.replace(at, secret.size(), mask);
  }
  return text;
}

std::string with_tilde(std::string_view text) {
  const char* variable = std::getenv("HOME");
  std::string_view home = variable != nullptr ? variable : "";
  while (home.ends_with('/')) home.remove_suffix(1);
  if (!home.starts_with('/')) return std::string(text);
  std::string shown;
  for (std::size_t at = 0; (at = text.find(home)) != npos;) {
    // In "/mnt/home/ada" it is another folder, and in "-I/home/ada" it is not.
    std::size_t start = at;
    while (start > 0 && is_of_name(text[start - 1])) --start;
    const std::size_t end = at + home.size();
    const bool is_home = (start == at || start == 0 || text[start - 1] != '/') &&
                         (end == text.size() || !is_of_name(text[end]));
    shown.append(text.substr(0, at)).append(is_home ? "~" : home);
    text.remove_prefix(end);
  }
  return shown.append(text);
}

}  // namespace rafter
