#include "import/text/input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <zlib.h>

#include <cmath>
#include <cstring>
#include <locale>

#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"

namespace rafter::import {
namespace {

constexpr std::size_t block_bytes = 256 << 10;
constexpr double largest_number = 1e25;
constexpr std::string_view no_break_space = "\u00a0";

// Takes out a terminal's colours and a web page's no-break spaces, and returns the size of what is
// left. Such a space stays where it groups digits.
std::size_t as_plain_text(char* line, std::size_t size) {
  const std::string_view text(line, size);
  std::size_t kept = 0;
  for (std::size_t at = 0; at < size; ++at) {
    if (text.substr(at).starts_with("\033[")) {
      while (at < size && !is_letter(line[at])) ++at;
    } else if (text.substr(at).starts_with(no_break_space) &&
               !(kept > 0 && is_digit(line[kept - 1]) && at + 2 < size && is_digit(line[at + 2]))) {
      line[kept++] = ' ';
      ++at;
    } else {
      line[kept++] = line[at];
    }
  }
  return kept;
}

}  // namespace

Input::Input(std::string name, Descriptor file, std::optional<Mark> decimal)
    : name_(std::move(name)), file_(std::move(file)), given_decimal_(decimal) {}

bool Input::starts_with(std::string_view bytes) const {
  std::string head(bytes.size(), '\0');
  return pread(file_.get(), head.data(), head.size(), 0) == std::ssize(head) && head == bytes;
}

void Input::rewind() {
  buffer_.clear();
  stream_.reset();
  tagged_ = {};
  line_ = {};
  start_ = offset_ = line_number_ = 0;
  is_cut_ = again_ = has_ambiguous_comma_ = false;
  assumed_.reset();
}

void Input::set_margin(Margin margin, std::string rank) {
  margin_ = std::move(margin);
  rank_ = std::move(rank);
}

bool Input::fill() {
  if (!stream_) {
    lseek(file_.get(), 0, SEEK_SET);
    stream_ = {gzdopen(fcntl(file_.get(), F_DUPFD_CLOEXEC, 0), "rb"), gzclose};
  }
  buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + block_bytes);
  const int got = gzread(stream_.get(), buffer_.data() + kept, block_bytes);
  int error = Z_ERRNO;
  const std::string_view cause = stream_ ? gzerror(stream_.get(), &error) : "";
  if (error != Z_OK && error != Z_ERRNO) {
    fail(fmt::format("the gzip file is truncated or damaged:{}", cause.substr(cause.find(':') + 1)),
         "copy it again");
  }
  if (got < 0) fail(fmt::format("cannot read it: {}", std::strerror(errno)), "name a file");
  buffer_.resize(kept + got);
  return got > 0;
}

bool Input::advance(bool in_pieces) {
  if (std::exchange(again_, false)) return true;
  for (bool goes_on = is_cut_; take_line(in_pieces); goes_on = is_cut_) {
    if (goes_on) return true;
    ++line_number_;
    if (line_.starts_with("\xef\xbb\xbf")) line_.remove_prefix(3);
    const Margin::Line bare = margin_.strip(tagged_.mend(line_));
    if (tagged_.open_bytes() > longest_line) {
      fail_here(fmt::format("the ranks' unended lines are longer than the limit of {} MiB",
                            longest_line >> 20),
                "give each rank a file of its own");
    }
    line_ = bare.text;
    if (rank_.empty() || bare.rank == rank_) return true;
  }
  line_ = {};
  return false;
}

bool Input::take_line(bool in_pieces) {
  std::size_t length = 0;
  for (bool more = true;; more = fill()) {
    length += std::strcspn(buffer_.c_str() + start_ + length, "\r\n");
    while (start_ + length < buffer_.size() && buffer_[start_ + length] == '\0') {
      length += 1 + std::strcspn(buffer_.c_str() + start_ + length + 1, "\r\n");
    }
    is_cut_ = length > longest_line;
    if (is_cut_ && in_pieces) {
      length = longest_line;
      break;
    }
    if (is_cut_) {
      fail(fmt::format("line {} is longer than the limit of {} MiB", line_number_ + 1,
                       longest_line >> 20),
           "check that this is a profiler's output");
    }
    // The byte after a carriage return must be in the buffer too.
    if (start_ + length + 1 < buffer_.size() || !more) break;
  }
  const std::string_view rest = std::string_view(buffer_).substr(start_);
  if (rest.empty()) return false;
  line_ = rest.substr(0, length);
  is_ended_ = !is_cut_ && length < rest.size();
  const std::size_t used = length + (rest.substr(length).starts_with("\r\n") ? 2 : is_ended_);
  if (has(line_, "\033") || has(line_, no_break_space))
    line_ = line_.substr(0, as_plain_text(buffer_.data() + start_, length));
  start_ += used;
  offset_ += used;
  return true;
}

std::optional<Mark> Input::decimal() const {
  if (given_decimal_) return given_decimal_;
  if (seen_point_ != seen_comma_) return seen_point_ ? Mark::point : Mark::comma;
  return !seen_point_ && seen_c_style_ && !doubts_points_ ? std::optional(Mark::point)
                                                          : std::nullopt;
}

std::optional<double> Input::try_number(std::string_view text, std::string_view column) {
  const Numeral numeral = read_numeral(text);
  if (numeral.kind == Numeral::Kind::other) return std::nullopt;
  if (numeral.kind == Numeral::Kind::unknown) return NAN;
  if (numeral.proves) {
    (numeral.is_c_style               ? seen_c_style_
     : *numeral.proves == Mark::point ? seen_point_
                                      : seen_comma_) = true;
    if (assumed_ && decimal().value_or(*assumed_) != *assumed_) throw ReadAgain();
  }
  if (std::abs(numeral.value) > largest_number) return std::nullopt;
  if (!numeral.ambiguous) return numeral.value;
  const bool is_comma = *numeral.ambiguous == Mark::comma;
  if (!assumed_ || (is_comma && !has_ambiguous_comma_)) {
    first_ambiguous_ = fmt::format("{}: {}", place(column), in_quotes(trimmed(text)));
  }
  has_ambiguous_comma_ = has_ambiguous_comma_ || is_comma;
  assumed_ = decimal().value_or(assumed_.value_or(Mark::point));
  return *numeral.ambiguous == *assumed_ ? numeral.value : std::round(1000 * numeral.value);
}

void Input::check_numbers() const {
  if (!assumed_ || decimal()) return;
  if (!has_ambiguous_comma_ && !doubts_points_ && !seen_comma_) return;
  throw Error(ExitStatus::bad_input,
              fmt::format("{} is ambiguous: its mark may start a fraction or group thousands, and "
                          "the file's other numbers do not settle which",
                          first_ambiguous_),
              "give --decimal point or --decimal comma");
}

double Input::number(std::string_view text, std::string_view column) {
  const std::optional<double> value = try_number(text, column);
  if (value && !(*value < 0)) return *value;
  check_encoding(text);
  throw Error(ExitStatus::bad_input,
              fmt::format("{}: {} is {}", place(column), in_quotes(text),
                          value ? "negative" : "not a number"),
              "correct it, or write n/a if it is unknown");
}

double Input::quantity(std::string_view text, std::string_view column, std::string_view unit) {
  const Quantity parts = split_quantity(text);
  // A spreadsheet takes "1.250s" for text, and leaves its point whatever it does to the numbers.
  if (!parts.unit.empty() && !has(parts.number, ",") && given_decimal_ != Mark::comma) {
    const Numeral numeral = read_numeral(parts.number);
    if (numeral.kind == Numeral::Kind::number && numeral.value <= largest_number)
      return numeral.value * scale_of(parts.unit);
  }
  return number(parts.number, column) * scale_of(parts.unit.empty() ? unit : parts.unit);
}

double Input::seconds(std::string_view text, std::string_view column, std::string_view unit) {
  if (const Quantity parts = split_quantity(text); !parts.unit.empty()) unit = parts.unit;
  if (seconds_in(unit)) return quantity(text, column, unit);
  check_encoding(unit);
  throw Error(ExitStatus::bad_input,
              fmt::format("{}: {}", place(column),
                          unit.empty() ? "the time has no unit"
                                       : in_quotes(unit) + " is no unit of time that Rafter knows"),
              "give the time in s, ms, us or ns");
}

void Input::check_encoding(std::string_view text) const {
  const auto& utf8 =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::mbstate_t state{};
  const auto* bytes = reinterpret_cast<const char8_t*>(text.data());
  const int valid = utf8.length(state, bytes, bytes + text.size(), text.size());
  if (valid == std::ssize(text)) return;
  fail_here(fmt::format("the text is not UTF-8 after {}. Its encoding may be Windows-1252, which "
                        "Excel writes",
                        in_quotes(text.substr(0, valid))),
            "save it as 'CSV UTF-8', or convert it: iconv -f WINDOWS-1252 -t UTF-8 FILE | rafter "
            "import -");
}

std::string Input::place(std::string_view column) const {
  return fmt::format("{}, line {}, column {}", printable(name_), line_number_, in_quotes(column));
}

void Input::fail(const std::string& cause, const std::string& hint) const {
  throw Error(ExitStatus::bad_input, fmt::format("{}: {}", printable(name_), cause), hint);
}

void Input::fail_here(const std::string& cause, const std::string& hint) const {
  throw Error(ExitStatus::bad_input,
              fmt::format("{}, line {}: {}", printable(name_), line_number_, cause), hint);
}

void Input::fail_truncated(const std::string& evidence) const {
  fail_here("the file is truncated or damaged: " + evidence, "export or copy it again");
}

}  // namespace rafter::import
