#include "import/text/margin.h"

#include <algorithm>

#include "base/text.h"

namespace rafter::import {
namespace {

constexpr std::size_t longest_mark = 64;
constexpr std::size_t most_marks = 4;
constexpr char rank_mark = 'r';

struct MarginMark {
  char kind = 0;
  std::size_t size = 0;
  std::string_view rank;
};

bool is_made_of(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == text.npos;
}

// "[3]" and "[rank3]:", Open MPI's "[1,3]<stdout>:", or anything else in brackets.
MarginMark bracket_at(std::string_view text) {
  const std::size_t close = text.find(']');
  if (close == text.npos) return {};
  const std::string_view inside = text.substr(1, close - 1);
  std::size_t size = close + 1;
  for (const std::string_view tag : {"<stdout>", "<stderr>", ":"}) {
    if (text.substr(size).starts_with(tag)) size += tag.size();
  }
  const bool is_rank = is_made_of(inside.substr(inside.starts_with("rank") ? 4 : 0), "0123456789,");
  return is_rank ? MarginMark{rank_mark, size, inside} : MarginMark{'[', size};
}

MarginMark bare_mark_at(std::string_view text) {
  if (text.starts_with('[')) return bracket_at(text);
  if (text.starts_with('>') || text.starts_with('#')) return {text[0], 1};
  if (text.starts_with("//")) return {'/', 2};
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  const std::string_view stem = word.substr(0, word.size() - word.ends_with(':'));
  if (stem != word && all_digits(stem)) return {rank_mark, word.size(), stem};
  const bool is_time = std::ranges::count(stem, ':') >= 2 || std::ranges::count(stem, '-') == 2;
  if (is_time && is_digit(word[0]) && is_made_of(word, "0123456789-:.,+TZ"))
    return {'t', word.size()};
  return stem == "INFO" || stem == "DEBUG" ? MarginMark{'l', word.size()} : MarginMark{};
}

// With the spaces before it, and one after it.
MarginMark mark_at(std::string_view line) {
  const std::size_t spaces = std::min(line.find_first_not_of(' '), line.size());
  MarginMark mark = bare_mark_at(line.substr(spaces, longest_mark));
  mark.size += spaces;
  mark.size += line.substr(mark.size).starts_with(' ');
  return mark;
}

}  // namespace

std::vector<Margin> Margin::all_of(std::string_view line) {
  std::vector<Margin> margins;
  for (Margin margin;;) {
    // In a table that tabs part, a leading one is an empty cell.
    const char* blanks = has(trimmed(line), "\t") ? " " : " \t";
    margin.indent_ = line.substr(0, line.find_first_not_of(blanks));
    if (!margin.indent_.empty()) margins.push_back(margin);
    margin.indent_.clear();
    margins.push_back(margin);
    const MarginMark mark = mark_at(line);
    if (mark.kind == 0 || margin.marks_.size() == most_marks) break;
    margin.marks_ += mark.kind;
    line.remove_prefix(mark.size);
  }
  std::ranges::reverse(margins);
  return margins;
}

Margin::Line Margin::strip(std::string_view line) const {
  Line rest{line};
  for (const char kind : marks_) {
    const MarginMark mark = mark_at(rest.text);
    if (mark.kind != kind) return {line};
    if (kind == rank_mark) rest.rank = mark.rank;
    rest.text.remove_prefix(mark.size);
  }
  if (rest.text.starts_with(indent_)) rest.text.remove_prefix(indent_.size());
  return rest;
}

}  // namespace rafter::import
