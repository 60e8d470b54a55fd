#include "import/text/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "base/text.h"

namespace rafter::import {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t longest_numeral = 96;

// Spaces of three widths, and apostrophes, only ever stand between groups of digits.
std::size_t gap_at(std::string_view text) {
  for (const std::string_view gap :
       {" "sv, "'"sv, "\u00a0"sv, "\u202f"sv, "\u2009"sv, "\u2019"sv}) {
    if (text.starts_with(gap)) return gap.size();
  }
  return 0;
}

bool means_unknown(std::string_view text) {
  if (text.empty() || text == "-" || text == "?") return true;
  if (text.size() > 24) return false;
  // A spreadsheet's error, or a bound such as Advisor's "< 0.0001".
  if (text.front() == '#' || text.front() == '<') return true;
  constexpr std::array words{"n_a", "na", "nan", "null", "none", "inf", "infinity", "nan_ind"};
  return std::ranges::count(words, key_of(text)) != 0;
}

Mark other_than(Mark mark) { return mark == Mark::point ? Mark::comma : Mark::point; }
Mark mark_of(char letter) { return letter == '.' ? Mark::point : Mark::comma; }

// Runs of digits, with the marks between them. Any gap is ' '.
struct Runs {
  std::array<std::string_view, 32> digits;
  std::array<char, 32> marks{};  // before each run
  std::size_t count = 0;
  std::string_view rest;
};

Runs runs_of(std::string_view text) {
  Runs runs;
  for (char mark = 0; runs.count < runs.digits.size();) {
    std::size_t length = 0;
    while (length < text.size() && is_digit(text[length])) ++length;
    runs.marks[runs.count] = mark;
    runs.digits[runs.count++] = text.substr(0, length);
    text.remove_prefix(length);
    if (text.empty()) break;
    const bool is_mark = text.front() == '.' || text.front() == ',';
    const std::size_t skip = is_mark ? 1 : gap_at(text);
    if (skip == 0) break;
    mark = is_mark ? text.front() : ' ';
    text.remove_prefix(skip);
  }
  runs.rest = text;
  return runs;
}

// Whether the first `count` runs are one whole number in groups: of three, or as in India.
bool are_groups(const Runs& runs, std::size_t count) {
  if (count == 1) return true;
  const std::string_view first = runs.digits[0];
  if (first.empty() || first.size() > 3 || first.front() == '0') return false;
  for (std::size_t index = 1; index < count; ++index) {
    const std::size_t size = runs.digits[index].size();
    const bool fits = size == 3 || (size == 2 && index + 1 < count && runs.marks[index] == ',');
    if (!fits || runs.marks[index] != runs.marks[1]) return false;
  }
  return true;
}

}  // namespace

Numeral read_numeral(std::string_view text) {
  text = trimmed(text);
  const Numeral other{means_unknown(text) ? Numeral::Kind::unknown : Numeral::Kind::other};
  if (text.empty() || text.size() > longest_numeral) return other;
  const bool negative = text.front() == '-';
  const Runs runs = runs_of(text.substr(negative || text.front() == '+' ? 1 : 0));
  const std::size_t last = runs.count - 1;
  const char mark = runs.marks[last];

  Numeral numeral{Numeral::Kind::number};
  bool has_fraction = false;
  if (last > 0 && are_groups(runs, runs.count) && runs.rest.empty()) {
    has_fraction = last == 1 && mark != ' ';
    if (has_fraction) numeral.ambiguous = mark_of(mark);
    if (last > 1 && mark != ' ') numeral.proves = other_than(mark_of(mark));
  } else if (last > 0) {
    if (mark == ' ' || !are_groups(runs, last) || (last > 1 && mark == runs.marks[1])) return other;
    has_fraction = true;
    numeral.proves = mark_of(mark);
    numeral.is_c_style = last == 1 && mark == '.' && runs.digits[last].size() == 6;
  }

  std::array<char, longest_numeral + 2> plain{};
  char* end = plain.data();
  for (std::size_t index = 0; index <= last; ++index) {
    if (index == last && has_fraction) *end++ = '.';
    end = std::ranges::copy(runs.digits[index], end).out;
  }
  if (!runs.rest.empty() && (runs.rest.front() | 0x20) != 'e') return other;
  end = std::ranges::copy(runs.rest, end).out;
  const auto [stop, error] = std::from_chars(plain.data(), end, numeral.value);
  if (error != std::errc() || stop != end) return other;
  if (negative) numeral.value = -numeral.value;
  return numeral;
}

Quantity split_quantity(std::string_view text) {
  text = trimmed(text);
  if (text.empty() || !is_digit(text.front())) return {text, {}};
  std::size_t end = 0;
  for (; end < text.size(); ++end) {
    const char letter = text[end];
    const std::string_view after = text.substr(end + 1);
    if ((letter | 0x20) == 'e' && !after.empty() && !is_letter(after.front())) continue;
    if (is_letter(letter) || has("%({", text.substr(end, 1))) break;
    if (text.substr(end).starts_with("\u00b5") || text.substr(end).starts_with("\u03bc")) break;
  }
  const std::string_view unit = text.substr(end);
  return {trimmed(text.substr(0, end)), unit.substr(0, unit.find_first_of(" ({"))};
}

Heading heading_of(std::string_view name) {
  const std::size_t open = std::min(name.find_first_of("(["), name.size());
  const std::string_view unit = name.substr(std::min(open + 1, name.size()));
  return {key_of(name.substr(0, open)),
          std::string(trimmed(unit.substr(0, unit.find_first_of(")]"))))};
}

std::string unit_key_of(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const bool is_micro = text.starts_with("\u00b5") || text.starts_with("\u03bc");
    const std::size_t gap = gap_at(text);
    plain += is_micro                ? "u"
             : gap > 0               ? " "
             : text[0] == '%'        ? " percent "
             : (text[0] & 0x80) != 0 ? " other "
                                     : text.substr(0, 1);
    text.remove_prefix(is_micro ? 2 : std::max<std::size_t>(gap, 1));
  }
  return key_of(plain);
}

std::optional<double> seconds_in(std::string_view unit) {
  const std::string key = unit_key_of(unit);
  if (key == "minutes") return 60;
  if (key == "hours") return 3600;
  for (const auto& [prefix, scale] : {std::pair(""sv, 1.0),
                                      {"m", 1e-3},
                                      {"milli", 1e-3},
                                      {"u", 1e-6},
                                      {"micro", 1e-6},
                                      {"n", 1e-9},
                                      {"nano", 1e-9}}) {
    if (!key.starts_with(prefix)) continue;
    const std::string_view base = std::string_view(key).substr(prefix.size());
    if (base == "s" || base == "sec" || base == "secs" || base == "second" || base == "seconds")
      return scale;
  }
  return std::nullopt;
}

namespace {

// The factor of "k", "M", "Gi" and the like, if `unit` is one of `bases` after such a prefix.
std::optional<double> multiple_of(std::string_view unit,
                                  std::initializer_list<std::string_view> bases) {
  const std::string key = unit_key_of(unit);
  if (std::ranges::count(bases, key) != 0) return 1;
  const std::size_t power = key.empty() ? key.npos : "kmgtp"sv.find(key.front());
  if (power == key.npos) return std::nullopt;
  const std::string_view rest = std::string_view(key).substr(1);
  if (std::ranges::count(bases, rest) != 0) return std::pow(1000, power + 1);
  if (rest.starts_with('i') && std::ranges::count(bases, rest.substr(1)) != 0) {
    return std::pow(1024, power + 1);
  }
  return std::nullopt;
}

double scale_of_word(std::string_view unit) {
  if (const auto scale = seconds_in(unit)) return *scale;
  if (const auto scale = bytes_in(unit)) return *scale;
  return multiple_of(unit, {"hz", "inst", "cycle", "sector", "flop", "flops"}).value_or(1);
}

}  // namespace

std::optional<double> bytes_in(std::string_view unit) {
  return multiple_of(unit, {"b", "byte", "bytes"});
}

double scale_of(std::string_view unit) {
  const std::size_t slash = unit.find('/');
  return scale_of_word(unit.substr(0, slash)) /
         (slash == unit.npos ? 1 : scale_of_word(unit.substr(slash + 1)));
}

}  // namespace rafter::import
