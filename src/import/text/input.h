// One file, gzipped or not, line by line, and the numbers in it. Every error names the place.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "import/text/margin.h"
#include "import/text/numbers.h"
#include "import/text/tagged_lines.h"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name

namespace rafter::import {

inline constexpr std::size_t longest_line = 4 << 20;

// Thrown when a number shows that an earlier one, such as "1,234", was read the wrong way.
struct ReadAgain {};

class Input {
 public:
  // `file` must allow seeking. `decimal` is the user's word on which mark starts a fraction.
  Input(std::string name, Descriptor file, std::optional<Mark> decimal = {});

  const std::string& name() const { return name_; }
  int descriptor() const { return file_.get(); }
  bool starts_with(std::string_view bytes) const;

  void rewind();
  // Moves to the next line; false at the end of the file.
  bool next() { return advance(false); }
  // Likewise, but a line of more than `longest_line` bytes comes in pieces.
  bool next_piece() { return advance(true); }
  // Lines lose `margin` from now on. With a `rank`, those of any other are passed over.
  void set_margin(Margin margin, std::string rank = {});
  void drop_from_line(std::size_t bytes) { line_.remove_prefix(bytes); }
  // The next call of `next` stays on this line.
  void again() { again_ = true; }
  std::string_view line() const { return line_; }  // valid until `next`
  std::uint64_t line_number() const { return line_number_; }
  std::uint64_t offset() const { return offset_; }
  bool line_is_ended() const { return is_ended_; }

  // NaN for "n/a" and the like, and nothing for text that is not a number. `column` is for
  // messages.
  std::optional<double> try_number(std::string_view text, std::string_view column);
  // A time or an amount: any other text, and a negative number, is an error.
  double number(std::string_view text, std::string_view column);
  // Likewise, in base units. A unit after the number takes the place of `unit`.
  double quantity(std::string_view text, std::string_view column, std::string_view unit = {});
  // Likewise, for a time. A unit that is absent or not understood is an error.
  double seconds(std::string_view text, std::string_view column, std::string_view unit);
  // Refuses text that is not UTF-8.
  void check_encoding(std::string_view text) const;
  // Semicolons part the cells where commas part the numbers, so a point is not above doubt.
  void doubt_points() { doubts_points_ = true; }
  // At the end: refuses a number whose meaning nothing in the file has settled.
  void check_numbers() const;

  [[noreturn]] void fail(const std::string& cause, const std::string& hint) const;
  [[noreturn]] void fail_here(const std::string& cause, const std::string& hint) const;
  [[noreturn]] void fail_truncated(const std::string& evidence) const;

  // For a reader of GPU launches: each shape of a kernel gets an entry of its own.
  bool part_launches_by_shape = false;

 private:
  bool fill();
  bool advance(bool in_pieces);
  bool take_line(bool in_pieces);
  std::optional<Mark> decimal() const;
  std::string place(std::string_view column) const;

  std::string name_;
  Descriptor file_;
  std::shared_ptr<gzFile_s> stream_;
  TaggedLines tagged_;
  Margin margin_;
  std::string rank_;
  std::string buffer_;
  std::size_t start_ = 0;  // of what is unread in the buffer
  std::uint64_t offset_ = 0;
  std::string_view line_;
  std::uint64_t line_number_ = 0;
  bool is_ended_ = true;
  bool is_cut_ = false;  // the line goes on in another piece
  bool again_ = false;

  std::optional<Mark> given_decimal_;
  bool seen_point_ = false;
  bool seen_comma_ = false;
  bool seen_c_style_ = false;
  bool doubts_points_ = false;
  std::optional<Mark> assumed_;  // for the ambiguous numbers so far
  std::string first_ambiguous_;
  bool has_ambiguous_comma_ = false;
};

}  // namespace rafter::import
