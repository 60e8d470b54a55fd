#include "report/grid.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {
namespace {

constexpr std::size_t widest_cell = 120;

std::string shown(const Datum& cell) {
  if (const auto* text = std::get_if<std::string>(&cell)) return fitted(*text, widest_cell);
  const auto* figure = std::get_if<double>(&cell);
  if (figure == nullptr) return "-";
  return (*figure == std::floor(*figure) || std::abs(*figure) >= 1000) && std::abs(*figure) < 1e15
             ? fmt::format("{:.0f}", *figure)
             : fmt::format("{:.4g}", *figure);
}

// Of numbers, with or without units.
bool is_right_aligned(const Grid& grid, std::size_t column) {
  return std::ranges::all_of(grid.rows, [&](const auto& row) {
    const auto* text = std::get_if<std::string>(&row[column]);
    return text == nullptr || text->empty() || is_digit(text->front()) ||
           has("+-<", text->substr(0, 1));
  });
}

}  // namespace

std::string csv_cell(const std::string& text) {
  // A spreadsheet evaluates a cell that starts with one of these, even inside quotes.
  const std::size_t first = text.find_first_not_of(" \n");
  std::string cell =
      first != std::string::npos && has("=+-@\t\r", text.substr(first, 1)) ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of("\",;\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string csv_cell(double figure) {
  return figure == std::floor(figure) && std::abs(figure) < 9e18 ? fmt::format("{:.0f}", figure)
                                                                 : fmt::format("{}", figure);
}

std::string grid_text(const Grid& grid, bool colour) {
  std::vector<std::string> lines(grid.rows.size() + 1);
  for (std::size_t column = 0; column < grid.columns.size(); ++column) {
    std::vector<std::string> cells{fitted(grid.columns[column], widest_cell)};
    for (const auto& row : grid.rows) cells.push_back(shown(row[column]));
    const std::size_t width = text_width(std::ranges::max(cells, {}, text_width));
    const bool is_right = is_right_aligned(grid, column);
    for (std::size_t line = 0; line < lines.size(); ++line) {
      lines[line] += (column > 0 ? "  " : "") +
                     (is_right ? std::string(width - text_width(cells[line]), ' ') + cells[line]
                               : padded(cells[line], width));
    }
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  lines[0] = bold(lines[0], colour);
  return fmt::format("{}{}\n", grid.title.empty() ? "" : fitted(grid.title, 200) + "\n",
                     fmt::join(lines, "\n"));
}

std::string markdown_text(const std::string& text) {
  const std::string whole = fitted(text, 400);
  std::string result;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    const char letter = whole[at];
    const bool makes_link =
        whole.compare(at, 3, "://") == 0 || (letter == '.' && whole.substr(0, at).ends_with("www"));
    if (makes_link || has("\\`*_[]<>|&#!~$", {&letter, 1})) result += '\\';
    result += letter;
    // A forge finds mentions and references in the rendered text, where no backslash is left.
    if ((letter == '@' && is_letter(whole[at + 1])) || (letter == '#' && is_digit(whole[at + 1])))
      result += "<!-- -->";
  }
  return result;
}

std::string grid_markdown(const Grid& grid) {
  std::string text =
      grid.title.empty() ? "|" : fmt::format("**{}**\n\n|", markdown_text(grid.title));
  for (const std::string& name : grid.columns) text += fmt::format(" {} |", markdown_text(name));
  text += "\n|";
  for (std::size_t column = 0; column < grid.columns.size(); ++column)
    text += is_right_aligned(grid, column) ? "--:|" : "---|";
  for (const auto& row : grid.rows) {
    text += "\n|";
    for (const Datum& cell : row) text += fmt::format(" {} |", markdown_text(shown(cell)));
  }
  return text + "\n";
}

std::string grid_csv(const Grid& grid) {
  const auto line = [](const std::vector<Datum>& row) {
    std::vector<std::string> cells;
    cells.reserve(row.size());
    for (const Datum& cell : row) {
      cells.push_back(std::holds_alternative<double>(cell) ? csv_cell(std::get<double>(cell))
                      : cell.index() == 0                  ? ""
                                                           : csv_cell(std::get<std::string>(cell)));
    }
    return fmt::format("{}\n", fmt::join(cells, ","));
  };
  std::string text = line({grid.columns.begin(), grid.columns.end()});
  for (const auto& row : grid.rows) text += line(row);
  return text;
}

Json grid_json(const Grid& grid) {
  return list(grid.rows, [&](const std::vector<Datum>& row) {
    Json object = Json::object();
    for (std::size_t column = 0; column < row.size(); ++column) {
      std::string name = grid.columns[column];
      while (object.contains(name)) name += "_";
      object[name] = std::holds_alternative<double>(row[column])
                         ? value(std::get<double>(row[column]))
                     : row[column].index() == 0 ? Json()
                                                : Json(std::get<std::string>(row[column]));
    }
    return object;
  });
}

}  // namespace rafter::report
