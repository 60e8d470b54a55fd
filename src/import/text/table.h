// A table with a header, among whatever else a job wrote into its file.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/text/cells.h"
#include "import/text/input.h"

namespace rafter::import {

using Keys = std::initializer_list<std::string_view>;  // each as key_of() gives it
using Column = std::size_t;
inline constexpr Column no_column = -1;  // its cells are empty

class Header {
 public:
  // The line as a header, with whichever separator gives it a column for one of `keys`.
  static std::optional<Header> of(std::string_view line, Keys keys);

  // The first of `keys` that is there.
  Column find(Keys keys) const;
  bool has(Keys keys) const { return find(keys) != no_column; }
  std::size_t size() const { return names_.size(); }
  const std::string& name(Column column) const { return names_[column]; }
  const std::string& key(Column column) const { return keys_[column]; }
  char separator() const { return separator_; }

 private:
  std::vector<std::string> names_;
  std::vector<std::string> keys_;
  char separator_ = ',';
};

class Table {
 public:
  // `input` is on the header's line. A row may end after the column `last_needed`, or else must
  // have every named column.
  Table(Input& input, Header header, Column last_needed = no_column);

  // Moves to the next row, past empty ones and lines of other text. False at the end of the file or
  // of a block of Markdown, and before a line that `is_next_header` accepts or that repeats this
  // header.
  bool next(bool (*is_next_header)(std::string_view) = nullptr);

  const Header& header() const { return header_; }
  std::string_view operator[](Column column) const { return cells_[column]; }
  // As in Input; NaN for `no_column`.
  double number(Column column) const;
  double quantity(Column column, std::string_view unit = {}) const;
  std::optional<double> try_number(Column column) const;

 private:
  bool looks_like_a_row() const;
  bool repeats_header() const;
  bool is_sentence() const;
  void split_row();
  [[noreturn]] void refuse_row(std::size_t cells) const;

  Input& input_;
  Header header_;
  std::size_t fewest_cells_;
  bool has_spaces_;  // after its header's separators
  Cells cells_;
};

}  // namespace rafter::import
