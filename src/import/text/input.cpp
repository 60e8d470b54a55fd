#include "import/text/input.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"

namespace rafter::import {
namespace {

constexpr std::size_t block_bytes = 256 << 10;
constexpr double largest_number = 1e25;

}  // namespace

Input::Input(std::string name, Descriptor file, std::optional<Mark> decimal)
    : name_(std::move(name)), file_(std::move(file)), given_decimal_(decimal) {}

bool Input::starts_with(std::string_view bytes) const {
  std::string head(bytes.size(), '\0');
  return pread(file_.get(), head.data(), head.size(), 0) == std::ssize(head) && head == bytes;
}

void Input::rewind() {
  buffer_.clear();
  start_ = filled_ = offset_ = line_number_ = 0;
  again_ = has_ambiguous_comma_ = false;
  assumed_.reset();
}

bool Input::fill() {
  buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + block_bytes);
  const ssize_t got =
      pread(file_.get(), buffer_.data() + kept, block_bytes, static_cast<off_t>(filled_));
  if (got < 0) fail(fmt::format("cannot read it: {}", std::strerror(errno)), "name a file");
  buffer_.resize(kept + got);
  filled_ += got;
  return got > 0;
}

bool Input::next() {
  if (std::exchange(again_, false)) return true;
  std::size_t length = 0;
  for (bool more = true;; more = fill()) {
    length += std::strcspn(buffer_.c_str() + start_ + length, "\r\n");
    while (start_ + length < buffer_.size() && buffer_[start_ + length] == '\0') {
      length += 1 + std::strcspn(buffer_.c_str() + start_ + length + 1, "\r\n");
    }
    if (length > longest_line) {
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
  is_ended_ = length < rest.size();
  const std::size_t used = length + (rest.substr(length).starts_with("\r\n") ? 2 : is_ended_);
  start_ += used;
  offset_ += used;
  ++line_number_;
  if (line_.starts_with("\xef\xbb\xbf")) line_.remove_prefix(3);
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
