#include "attribute/code/nesting.h"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "base/text.h"

namespace rafter::attribute {
namespace {

struct SourceText {
  int indent = 0;
  std::string text;  // after that, in lower case

  explicit SourceText(std::string_view line) {
    constexpr int tab = 8;
    for (; !line.empty() && std::isspace(static_cast<unsigned char>(line[0])) != 0;
         line.remove_prefix(1))
      indent += line[0] == '\t' ? tab - indent % tab : 1;
    for (const unsigned char letter : line) text += static_cast<char>(std::tolower(letter));
  }

  bool begins_with_any(std::initializer_list<std::string_view> starts) const {
    return std::ranges::any_of(starts,
                               [&](std::string_view start) { return text.starts_with(start); });
  }
  bool is_comment() const { return text.empty() || begins_with_any({"//", "/*", "* ", "*/"}); }
  // Its indentation says nothing of its depth.
  bool is_aside() const { return is_comment() || begins_with_any({"#", "!", "{"}); }
  bool is_whole_statement() const { return trimmed(text).ends_with(';'); }
  bool closes() const { return begins_with_any({"}", "end do", "enddo"}); }

  bool opens_loop() const {
    std::string_view rest = text;
    const auto take_word = [&] {
      rest.remove_prefix(std::min(rest.find_first_not_of(" \t:"), rest.size()));
      const std::string_view word = rest.substr(0, rest.find_first_of(" \t:({"));
      rest.remove_prefix(word.size());
      return word;
    };
    std::string_view word = take_word();
    if (rest.starts_with(':') && !rest.starts_with("::")) word = take_word();  // after a label
    return word == "for" || (word.starts_with('@') && has(rest, " for ")) || word == "do" ||
           word == "while" || word == "loop";
  }
};

}  // namespace

std::vector<int> loops_around(std::span<const std::string> source, int line) {
  std::vector<int> loops;
  if (line < 1 || line > std::ssize(source)) return loops;
  const SourceText own(source[line - 1]);
  if (own.opens_loop()) loops.push_back(line);
  int depth = own.indent + (own.closes() ? 1 : 0);
  while (--line >= 1 && depth > 0) {
    const SourceText above(source[line - 1]);
    if (above.is_aside() || above.is_whole_statement() || above.indent >= depth) continue;
    depth = above.indent;
    if (above.opens_loop()) loops.insert(loops.begin(), line);
  }
  return loops;
}

bool is_directive(std::span<const std::string> source, int line) {
  return line >= 1 && line <= std::ssize(source) &&
         SourceText(source[line - 1]).begins_with_any({"#", "!"});
}

bool is_shared_by_threads(std::span<const std::string> source, int line) {
  const auto is_continued = [&] { return line > 1 && source[line - 2].ends_with('\\'); };
  while (--line >= 1) {
    const SourceText above(source[line - 1]);
    if (above.is_comment() || is_continued()) continue;
    const auto has = [&](const char* word) { return above.text.find(word) != std::string::npos; };
    if (above.begins_with_any({"#", "!$"}) && (has("omp ") || has("acc ")) && !has(" end ") &&
        (has(" for") || has(" do") || has("loop")))
      return true;
    if (!above.begins_with_any({"#", "!"})) return false;
  }
  return false;
}

}  // namespace rafter::attribute
