// A user's analysis, from a TOML file: metrics, a filter, resource groups, tables and charts.
#pragma once

#include <filesystem>

#include "query/query.h"

namespace rafter::query {

struct Recipe {
  struct Text {
    std::string text;
    int line = 0;
  };
  struct Item {
    std::string title;
    Text sql;                  // over `data`, which has the metrics and passes the filter
    std::optional<Plot> plot;  // without its points
    std::optional<Text> roofs;
  };

  std::string file;
  std::string title;
  Text source{"hot"};
  std::vector<std::pair<std::string, Text>> metrics;
  std::optional<Text> filter;
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  std::vector<std::string> shared;
  std::vector<Item> items;
};

// Both throw Error, which names the line. All lists keep the file's order.
Recipe read_recipe(const std::filesystem::path& path);
std::vector<std::variant<Grid, Plot>> run_recipe(const Recipe& recipe, const Engine& engine);

}  // namespace rafter::query
