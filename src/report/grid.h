// Tables of results in each format.
#pragma once

#include "model/grid.h"
#include "report/values.h"

namespace rafter::report {

// Text that a spreadsheet would run gets a leading quote.
std::string csv_cell(const std::string& text);
std::string csv_cell(double figure);

// Figures are rounded in these two.
std::string grid_text(const Grid& grid, bool colour);
std::string grid_markdown(const Grid& grid);
std::string markdown_text(const std::string& text);

std::string grid_csv(const Grid& grid);
Json grid_json(const Grid& grid);  // an object for each row

}  // namespace rafter::report
