#include "attribute/objects/source_names.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"

namespace rafter::attribute {
namespace {

constexpr int longest_function = 80;
constexpr int longest_head = 10;

struct Token {
  std::string text;
  int column = 0;  // negative on the lines before the place's own
  int depth = 0;   // in round and square brackets
};
using Tokens = std::vector<Token>;

bool is_word(const std::string& text) { return is_letter(text[0]) || text[0] == '_'; }
bool is_one_of(const std::string& text, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, text) != 0;
}
bool is_variable(const std::string& text) {
  return is_word(text) && !is_one_of(text, {"return", "new", "else", "sizeof", "if", "for", "while",
                                            "const", "do", "call", "auto"});
}

void add_tokens(std::string_view line, bool is_own, Tokens& tokens) {
  int depth = tokens.empty()
                  ? 0
                  : tokens.back().depth + (is_one_of(tokens.back().text, {"(", "["}) ? 1 : 0);
  for (std::size_t at = 0; at < line.size();) {
    const std::string_view rest = line.substr(at);
    if (rest.starts_with("//") || rest.starts_with('#') || rest.starts_with("! ")) return;
    std::size_t length = 0;
    while (length < rest.size() &&
           (is_letter(rest[length]) || is_digit(rest[length]) || rest[length] == '_'))
      ++length;
    if (rest.starts_with("/*")) length = std::min(rest.find("*/"), rest.size() - 2) + 2;
    if (rest[0] == '"') length = std::min(rest.find('"', 1), rest.size() - 1) + 1;
    if (length == 0)
      length = is_one_of(std::string(rest.substr(0, 2)),
                         {"->", "::", "==", "!=", "<=", ">=", "+=", "-=", "*=", "&&"})
                   ? 2
                   : 1;
    const std::string text(rest.substr(0, length));
    if (is_one_of(text, {")", "]"})) depth = std::max(depth - 1, 0);
    if (!trimmed(text).empty() && !text.starts_with("/*"))
      tokens.push_back({text, is_own ? static_cast<int>(at) + 1 : -1, depth});
    if (is_one_of(text, {"(", "["})) ++depth;
    at += length;
  }
}

// The place's line, after those that it continues.
Tokens statement_at(const SourcePlace& place) {
  int first = place.line;
  while (first > 1 && first > place.line - 4) {
    const std::string_view before = trimmed(place.lines[first - 2]);
    const std::string_view own = trimmed(place.lines[first - 1]);
    if (before.empty() ||
        !(has("=(&\\", before.substr(before.size() - 1)) || before.ends_with("*)") ||
          own.starts_with('=') || before.ends_with(','))) {
      break;
    }
    --first;
  }
  Tokens tokens;
  for (int line = first; line <= place.line; ++line)
    add_tokens(place.lines[line - 1], line == place.line, tokens);
  return tokens;
}

// The index of the bracket that the one at `close` closes.
int opening_of(const Tokens& tokens, int close) {
  int at = close - 1;
  while (at > 0 && tokens[at].depth > tokens[close].depth) --at;
  return std::max(at, 0);
}

struct Candidate {
  SourceName found;
  int column = 0;
};

// The variable that ends at token `last`: "p->x[i]" is "p.x".
Candidate variable_before(const Tokens& tokens, int last) {
  Candidate candidate;
  std::string& name = candidate.found.name;
  int at = last;
  while (at >= 0) {
    while (at > 0 && is_one_of(tokens[at].text, {"]", ")"})) {
      // In `double (*u)[5]`, the name is in the brackets.
      const int open = opening_of(tokens, at);
      at = tokens[at].text == ")" && tokens[open + 1].text == "*" ? at - 1 : open - 1;
    }
    if (at < 0 || !is_variable(tokens[at].text)) break;
    if (!is_one_of(tokens[at].text, {"this"}))
      name.insert(0, name.empty() ? tokens[at].text : tokens[at].text + ".");
    candidate.column = tokens[at].column;
    --at;
    if (at < 0 || !is_one_of(tokens[at].text, {".", "->", "%"})) break;
    --at;
  }
  int before = at;
  while (before >= 0 &&
         is_one_of(tokens[before].text, {"*", "&", "(", "restrict", "__restrict", "__restrict__"}))
    --before;
  candidate.found.is_local =
      before >= 0 && (is_variable(tokens[before].text) ||
                      is_one_of(tokens[before].text, {">", "auto", "const", ","}));
  // `*out = malloc(n)`
  candidate.found.escapes = !candidate.found.is_local && at >= 0 && tokens[at].text == "*";
  return candidate;
}

// Fortran's `allocate(a(n), grid%b(n, n), stat=status)`
void add_allocated(const Tokens& tokens, int open, std::vector<Candidate>& found) {
  for (int at = open + 1; at < std::ssize(tokens) && tokens[at].depth > tokens[open].depth; ++at) {
    if (tokens[at].text == "(" && tokens[at].depth == tokens[open].depth + 1 &&
        is_word(tokens[at - 1].text)) {
      const auto close =
          std::find_if(tokens.begin() + at + 1, tokens.end(),
                       [&](const Token& token) { return token.depth <= tokens[at].depth; });
      if (tokens.end() - close > 1 && close[1].text == "%") continue;
      found.push_back({{variable_before(tokens, at - 1).found.name, true}});
    }
  }
}

// Rust's `let mut v: Vec<f64> =`, and a status that is assigned in place of the block. It may move
// `at` on, and tells whether it has dealt with that token.
bool add_particular(const Tokens& tokens, int& at, std::vector<Candidate>& found) {
  const auto text = [&](int index) {
    return index >= 0 && index < std::ssize(tokens) ? tokens[index].text : ";";
  };
  if (text(at) == "let" && is_word(text(at + 1))) {
    at += text(at + 1) == "mut" ? 2 : 1;
    if (is_word(text(at))) found.push_back({{text(at), true}, tokens[at].column});
    while (text(at) != "=" && text(at) != ";") ++at;
    return true;
  }
  if (text(at) == "=") return is_one_of(text(at - 2), {"int", "bool"}) && text(at + 2) == "(";
  if (text(at + 1) != "(" ||
      !is_one_of(text(at), {"posix_memalign", "MPI_Alloc_mem", "cudaMallocHost", "cudaHostAlloc",
                            "hipHostMalloc"}))
    return false;
  if (text(at - 1) == "=" && !found.empty()) found.pop_back();
  if (is_variable(text(at + 2)) && text(at + 3) == "," && text(at) != "MPI_Alloc_mem")
    found.push_back({{text(at + 2), false, true}, tokens[at].column});
  return true;
}

std::vector<Candidate> candidates_in(const Tokens& tokens) {
  std::vector<Candidate> found;
  bool in_declaration = false;
  bool in_value = false;
  for (int at = 0; at < std::ssize(tokens); ++at) {
    const std::string& text = tokens[at].text;
    const std::string& next = at + 1 < std::ssize(tokens) ? tokens[at + 1].text : ";";
    const std::string& before = at > 0 ? tokens[at - 1].text : ";";
    const bool opens = next == "(" || next == "{";
    if (key_of(text) == "allocate" && next == "(" && at == 0 + (before == ")" ? at : 0) &&
        !has(tokens.back().text, ";")) {
      add_allocated(tokens, at + 1, found);
      return found;
    }
    if (text == ";") in_declaration = in_value = false;
    if (text == "=" && tokens[at].depth == 0) in_value = true;
    if (add_particular(tokens, at, found)) continue;
    if (text == "=" && at > 0 &&
        (tokens[at].depth == 0 || (at > 1 && tokens[at - 2].text == "(" && tokens[at].depth > 1))) {
      found.push_back(variable_before(tokens, at - 1));
    } else if (text == "&" && is_one_of(before, {"(", ",", ")"}) && is_variable(next) &&
               found.empty()) {
      int last = at + 1;
      while (last + 2 < std::ssize(tokens) && is_one_of(tokens[last + 1].text, {".", "->"}))
        last += 2;
      found.push_back(variable_before(tokens, last));
      found.back().found.is_local = true;
    } else if (is_variable(text) && opens && is_one_of(before, {".", "->"}) &&
               tokens[at].depth == 0 && found.empty()) {
      found.push_back(variable_before(tokens, at - 2));
    } else if (is_variable(text) && tokens[at].depth == 0 &&
               (opens || is_one_of(next, {";", ","}))) {
      // A constructor's call, in a declaration or among a class's initialisers.
      const bool declares =
          (before == ">" || is_variable(before) || (before == "," && in_declaration)) &&
          !is_one_of(before, {"operator"});
      const bool initialises =
          opens && !in_declaration && !in_value && !text.ends_with("alloc") &&
          (is_one_of(before, {":", ","}) || (at == 0 && tokens.back().text != ";"));
      if (declares && at > 1 && tokens[at - 2].text == "new") continue;
      if (declares || initialises) found.push_back({{text, declares}, tokens[at].column});
      in_declaration = in_declaration || declares;
    }
  }
  std::erase_if(found, [](const Candidate& candidate) { return candidate.found.name.empty(); });
  return found;
}

Tokens tokens_between(const SourcePlace& place, int first, int last) {
  Tokens tokens;
  for (int line = std::max(first, 1);
       line <= std::min<int>(last, static_cast<int>(place.lines.size())); ++line) {
    const std::string& text = place.lines[line - 1];
    if (line > place.line && (text.starts_with('}') || text.starts_with("def "))) break;
    add_tokens(text, false, tokens);
  }
  return tokens;
}

bool is_declared(const SourcePlace& place, const std::string& name) {
  const Tokens tokens =
      tokens_between(place, place.function_line > 0 ? place.function_line : place.line, place.line);
  for (int at = 1; at < std::ssize(tokens); ++at) {
    if (tokens[at].text == name && tokens[at - 1].text != "," &&
        variable_before(tokens, at).found.is_local)
      return true;
  }
  return false;
}

bool is_returned(const SourcePlace& place, const std::string& name) {
  if (trimmed(place.lines[place.line - 1]).ends_with('}') &&
      !has(place.lines[place.line - 1], "return"))
    return false;
  const Tokens tokens = tokens_between(place, place.line, place.line + longest_function);
  for (int at = 0; at + 1 < std::ssize(tokens); ++at) {
    if (tokens[at].text != "return") continue;
    // Perhaps in a cast.
    int end = at + 1;
    while (end < std::ssize(tokens) && end < at + 12 && tokens[end].text != ";") ++end;
    while (end > at + 1 && tokens[end - 1].text == ")") --end;
    if (tokens[end - 1].text == name &&
        !is_one_of(tokens[end - 2].text, {"+", "-", "*", "[", "==", "!=", ","}))
      return true;
    if (tokens[at + 1].text == name &&
        (at + 2 == std::ssize(tokens) || is_word(tokens[at + 2].text)))
      return true;
  }
  return false;
}

// The first and last token of each, in the first brackets that follow `function`, or any word.
std::vector<std::pair<int, int>> arguments_of(const Tokens& tokens, std::string_view function) {
  int open = 1;
  while (open < std::ssize(tokens) &&
         (tokens[open].text != "(" || !is_word(tokens[open - 1].text) ||
          tokens[open - 1].text.starts_with("__") ||
          (!function.empty() && tokens[open - 1].text != function)))
    ++open;
  std::vector<std::pair<int, int>> arguments;
  for (int at = open + 1, first = at, angles = 0; at < std::ssize(tokens); ++at) {
    const bool closes = tokens[at].depth <= tokens[open].depth;
    angles += tokens[at].text == "<" ? 1 : tokens[at].text == ">" ? -1 : 0;
    if (closes ||
        (tokens[at].text == "," && tokens[at].depth == tokens[open].depth + 1 && angles == 0))
      arguments.emplace_back(std::exchange(first, at + 1), at - 1);
    if (closes) break;
  }
  return arguments;
}

SourceName with_its_fate(const SourcePlace& place, SourceName name) {
  const std::string variable = name.name.substr(0, name.name.find('.'));
  name.is_local = name.is_local || is_declared(place, variable);
  name.escapes = name.escapes || is_returned(place, name.name);
  name.is_in_returned = variable != name.name && is_returned(place, variable);
  if (place.function_line == 0) return name;
  const Tokens head = tokens_between(place, place.function_line,
                                     std::min(place.line, place.function_line + longest_head));
  for (int position = 0; const auto& [first, last] : arguments_of(head, "")) {
    if (last > first && head[last].text == variable && is_one_of(head[last - 1].text, {"*", "&"}))
      name.parameter = position;
    ++position;
  }
  return name;
}

}  // namespace

SourceName argument_at(const SourcePlace& place, std::string_view function, int position) {
  if (place.line < 1 || place.line > std::ssize(place.lines)) return {};
  const Tokens tokens = statement_at(place);
  const auto arguments = arguments_of(tokens, function);
  if (position >= std::ssize(arguments)) return {};
  const auto [first, last] = arguments[position];
  for (int at = first; at <= last; ++at) {
    if (tokens[at].depth == tokens[first].depth && !is_word(tokens[at].text) &&
        !is_one_of(tokens[at].text, {"&", "*", ".", "->", "[", "]"}))
      return {};
  }
  const std::string name = last >= first ? variable_before(tokens, last).found.name : "";
  return name.empty() ? SourceName() : with_its_fate(place, {name});
}

SourceName name_at(const SourcePlace& place) {
  if (place.line < 1 || place.line > std::ssize(place.lines)) return {};
  std::vector<Candidate> found = candidates_in(statement_at(place));
  if (found.empty()) return {};
  if (found.back().column > 0)
    std::erase_if(found, [](const Candidate& other) { return other.column < 0; });
  const Candidate* chosen = &found[std::min<std::size_t>(place.ordinal, found.size() - 1)];
  if (place.column > 0 && found.back().column != 0) {
    chosen = &found.front();
    for (const Candidate& candidate : found) {
      if (candidate.column <= place.column) chosen = &candidate;
    }
  }
  return with_its_fate(place, chosen->found);
}

}  // namespace rafter::attribute
