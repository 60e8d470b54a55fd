// What a query or a recipe gives, in each format.
#pragma once

#include "model/grid.h"
#include "report/report.h"

namespace rafter::report {

using Results = std::vector<std::variant<Grid, Plot>>;

// `format` is "text", "markdown", "csv" or "json". As text, a chart is the table of its points.
std::string query_result(const Grid& grid, const std::string& format, bool colour);
std::string recipe_results(const std::string& title, const Results& results,
                           const std::string& format, bool colour);

// The charts, one under the other. Throws Error if there is none.
std::string recipe_picture(const std::string& title, const Results& results, PictureFormat format);

}  // namespace rafter::report
