#include "report/results.h"

#include <algorithm>

#include "base/error.h"
#include "report/grid.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {

std::string query_result(const Grid& grid, const std::string& format, bool colour) {
  return format == "json"       ? printed(grid_json(grid))
         : format == "csv"      ? grid_csv(grid)
         : format == "markdown" ? grid_markdown(grid)
                                : grid_text(grid, colour);
}

std::string recipe_results(const std::string& title, const Results& results,
                           const std::string& format, bool colour) {
  std::string text =
      format == "text" && !title.empty() ? bold(fitted(title, 100), colour) + "\n" : "";
  if (format == "markdown" && !title.empty()) text = "### " + markdown_text(title) + "\n";
  Json items = Json::array();
  for (const auto& result : results) {
    const Plot* plot = std::get_if<Plot>(&result);
    Grid grid = plot != nullptr ? plot->points : std::get<Grid>(result);
    if (plot != nullptr && plot->kind == Plot::Kind::bar) {
      grid.columns.erase(grid.columns.begin() + 1);
      for (auto& row : grid.rows) row.erase(row.begin() + 1);
    }
    constexpr std::array kinds{"scatter", "line", "bar"};
    items.push_back(
        {{"title", grid.title},
         {"kind", plot != nullptr ? kinds[static_cast<std::size_t>(plot->kind)] : "table"},
         {"columns", grid.columns},
         {"rows", grid_json(grid)}});
    if (plot != nullptr)
      items.back().update({{"log", plot->is_logarithmic}, {"roofs", grid_json(plot->roofs)}});
    if (format != "json") text += (text.empty() ? "" : "\n") + query_result(grid, format, colour);
  }
  return format == "json" ? printed({{"title", title}, {"items", items}}) : text;
}

}  // namespace rafter::report
