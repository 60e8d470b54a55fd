// Lines as cells, through libcsv.
#pragma once

#include <csv.h>

#include <string>
#include <string_view>
#include <vector>

namespace rafter::import {

class Cells {
 public:
  Cells();
  Cells(const Cells&) = delete;
  ~Cells();

  // False if the line ends inside quotes.
  bool split(std::string_view line, char separator);
  // Takes the next line into a cell whose quotes are still open. False likewise.
  bool go_on(std::string_view line);

  std::size_t size() const { return ends_.size(); }
  // Trimmed. Empty past the last.
  std::string_view operator[](std::size_t index) const;
  bool is_blank() const;
  std::size_t bytes() const { return text_.size(); }

 private:
  bool feed(std::string_view line);

  csv_parser parser_{};
  std::string text_;
  std::vector<std::size_t> ends_;
  bool is_open_ = false;
};

// The columns of a table that is laid out with spaces, from the row of dashes under its header.
class Ruler {
 public:
  static bool is_rule(std::string_view line);
  explicit Ruler(std::string_view rule);

  std::vector<std::string_view> cells(std::string_view line) const;

 private:
  std::vector<std::size_t> starts_;
};

}  // namespace rafter::import
