#include "import/text/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <exception>

#include "base/error.h"
#include "base/text.h"

namespace rafter::import {

std::optional<Header> Header::of(std::string_view line, Keys keys) {
  Cells cells;
  std::optional<Header> best;
  for (const char separator : {',', ';', '\t', '|'}) {
    if (line.find(separator) == line.npos || !cells.split(line, separator)) continue;
    if (cells.size() < (best ? best->size() + 1 : 2)) continue;
    Header header;
    header.separator_ = separator;
    for (Column column = 0; column < cells.size(); ++column) {
      header.names_.emplace_back(cells[column]);
      header.keys_.push_back(key_of(cells[column]));
    }
    if (header.has(keys)) best = std::move(header);
  }
  return best;
}

Column Header::find(Keys keys) const {
  for (const std::string_view key : keys) {
    if (const auto found = std::ranges::find(keys_, key); found != keys_.end()) {
      return found - keys_.begin();
    }
  }
  return no_column;
}

Table::Table(Input& input, Header header, Column last_needed)
    : input_(input),
      header_(std::move(header)),
      fewest_cells_(header_.size()),
      has_spaces_(has(input.line(), ", ")) {
  for (Column column = 0; column < header_.size(); ++column)
    input.check_encoding(header_.name(column));
  while (fewest_cells_ > 0 && header_.name(fewest_cells_ - 1).empty()) --fewest_cells_;
  if (last_needed != no_column) fewest_cells_ = last_needed + 1;
  if (header_.separator() == ';') input_.doubt_points();
}

// Of a line with too few or too many cells. A log's lines are words, and a row has numbers.
bool Table::looks_like_a_row() const {
  const auto is_number = [&](Column column) {
    return read_numeral(cells_[column]).kind == Numeral::Kind::number;
  };
  if (!input_.line_is_ended() && (cells_.size() > 1 || !has(cells_[0], " "))) return true;
  if (cells_.size() < 2 || (2 * cells_.size() < fewest_cells_ && fewest_cells_ > 8 &&
                            !input_.line().starts_with('"') && !all_digits(cells_[0]))) {
    return false;
  }
  for (Column column = 0; column < cells_.size(); ++column) {
    if (is_number(column)) return true;
  }
  return false;
}

bool Table::repeats_header() const {
  for (Column column = 0; column < std::min<std::size_t>(header_.size(), 4); ++column) {
    if (cells_[column] != header_.name(column)) return false;
  }
  return true;
}

// It may have as many commas as a row.
bool Table::is_sentence() const {
  if (has_spaces_ || header_.separator() != ',' || !has(cells_[0], " ") ||
      !has(input_.line(), ", ") || input_.line().starts_with('"')) {
    return false;
  }
  for (Column column = 0; column < cells_.size(); ++column) {
    if (read_numeral(split_quantity(cells_[column]).number).kind != Numeral::Kind::other)
      return false;
  }
  return true;
}

void Table::split_row() {
  std::size_t bytes = input_.line().size();
  for (bool whole = cells_.split(input_.line(), header_.separator()); !whole;) {
    const std::uint64_t line = input_.line_number();
    const bool has_more = input_.next();
    bytes += input_.line().size() + 1;
    if (!has_more || bytes > longest_line) {
      input_.fail_truncated(fmt::format("a quote is still open after line {}", line));
    }
    whole = cells_.go_on(input_.line());
  }
}

void Table::refuse_row(std::size_t cells) const {
  const std::string evidence =
      fmt::format("the row has {} cells, and the header {}", cells, header_.size());
  if (cells < header_.size()) input_.fail_truncated(evidence);
  input_.fail_here(
      evidence, fmt::format("put quotes around each cell that holds a '{}'", header_.separator()));
}

bool Table::next(bool (*is_next_header)(std::string_view)) {
  // After other text, a line that is no good row is more of that text, unless the table goes on.
  bool after_text = false;
  std::exception_ptr doubt;
  while (input_.next()) {
    const std::string_view line = trimmed(input_.line());
    if (header_.separator() == '|' && has(line, "--") &&
        line.find_first_not_of("|+-: ") == line.npos)
      continue;
    if (line.starts_with("```") || (header_.separator() == '|' && !has(line, "|")) ||
        (is_next_header != nullptr && is_next_header(input_.line()))) {
      input_.again();
      return false;
    }
    split_row();
    if (cells_.is_blank()) continue;
    if (repeats_header()) {
      input_.again();
      return false;
    }
    std::size_t filled = cells_.size();
    while (filled > header_.size() && cells_[filled - 1].empty()) --filled;
    const bool fits = filled >= fewest_cells_ && filled <= header_.size();
    if (is_sentence() || (!fits && !looks_like_a_row())) {
      after_text = true;
    } else if (fits) {
      // A spreadsheet pads a line of a log to the table's width.
      if (fewest_cells_ < 5 || cells_[0].size() + cells_[1].size() < cells_.bytes() ||
          all_digits(cells_[0]) || read_numeral(cells_[1]).kind == Numeral::Kind::number) {
        if (doubt) std::rethrow_exception(doubt);
        return true;
      }
    } else if (!doubt) {
      try {
        refuse_row(filled);
      } catch (const Error&) {
        if (!after_text) throw;
        doubt = std::current_exception();
      }
    }
  }
  return false;
}

double Table::number(Column column) const {
  return column == no_column ? NAN : input_.number(cells_[column], header_.name(column));
}

double Table::quantity(Column column, std::string_view unit) const {
  return column == no_column ? NAN : input_.quantity(cells_[column], header_.name(column), unit);
}

std::optional<double> Table::try_number(Column column) const {
  return input_.try_number(cells_[column], header_.name(column));
}

}  // namespace rafter::import
