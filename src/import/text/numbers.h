// Numbers as locales and spreadsheets write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rafter::import {

enum class Mark { point, comma };

// What a piece of text can mean, before anything is known of its file.
struct Numeral {
  enum class Kind { number, unknown, other };  // "n/a" is unknown, and "fast" is other
  Kind kind = Kind::other;
  double value = 0;  // of an ambiguous one, with its mark as the decimal one
  // "1,234" and "1.234" are a thousand times as much if their mark is not the decimal one.
  std::optional<Mark> ambiguous;
  std::optional<Mark> proves;  // the decimal mark that the way it is written gives away
  // Six decimals after a point, which printf's "%f" puts into files of any locale.
  bool is_c_style = false;
};

Numeral read_numeral(std::string_view text);

// A value without the unit after it, and that unit: "3.2s", "12 GB/s", "48.7% (7 out of 16)".
struct Quantity {
  std::string_view number;
  std::string_view unit;
};
Quantity split_quantity(std::string_view text);

// A column's name, and the unit in brackets after it: "Total Time (ns)", "time [%]".
struct Heading {
  std::string key;
  std::string unit;
};
Heading heading_of(std::string_view name);

// Like key_of(), but nothing that bears on a unit is lost: "µs" is "us", "%" is "percent", and any
// other sign outside ASCII is "other".
std::string unit_key_of(std::string_view text);

// What a value in `unit` is multiplied by to get seconds, bytes, hertz, or their ratios. It is 1
// for any other word.
double scale_of(std::string_view unit);
std::optional<double> seconds_in(std::string_view unit);
std::optional<double> bytes_in(std::string_view unit);

}  // namespace rafter::import
