#include "query/recipe.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace rafter::query {
namespace {

using Keys = std::initializer_list<std::string_view>;

constexpr std::uintmax_t largest_recipe = 1 << 20;
constexpr std::size_t most_parts = 100;

[[noreturn]] void fail(
    const std::string& file, int line, std::string_view cause,
    const std::string& hint = "the recipes that come with Rafter show the form") {
  throw Error(ExitStatus::bad_input,
              line > 0 ? fmt::format("{}, line {}: {}", file, line, cause)
                       : fmt::format("{}: {}", file, cause),
              hint);
}

int line_of(const toml::node& node) { return static_cast<int>(node.source().begin.line); }

class Reader {
 public:
  explicit Reader(const std::string& file) : recipe_{file} {}

  Recipe read(const toml::table& root) {
    only(root, {"title", "from", "filter", "shared", "metrics", "groups", "table", "chart"});
    recipe_.title = text(root, "title").value_or(Recipe::Text()).text;
    recipe_.source = text(root, "from").value_or(recipe_.source);
    recipe_.filter = text(root, "filter");
    if (root.contains("shared")) recipe_.shared = texts(*root.get("shared"));
    for (const auto& [name, node] : entries(root, "metrics"))
      recipe_.metrics.emplace_back(name, text(*node));
    for (const auto& [name, node] : entries(root, "groups"))
      recipe_.groups.emplace_back(name, texts(*node));
    for (const std::string_view kind : {"table", "chart"}) {
      if (!root.contains(kind)) continue;
      const toml::node& list = *root.get(kind);
      if (!list.is_array_of_tables() || list.as_array()->size() > most_parts)
        refuse(list, fmt::format("each {0} begins with [[{0}]], and there is room for 100", kind));
      for (const toml::node& item : *list.as_array())
        recipe_.items.push_back(kind == "table" ? table(*item.as_table())
                                                : chart(*item.as_table()));
    }
    std::ranges::stable_sort(recipe_.items, {},
                             [](const Recipe::Item& item) { return item.sql.line; });
    if (recipe_.items.empty() && !recipe_.metrics.empty()) {
      std::string columns = "name";
      for (const auto& [name, formula] : recipe_.metrics) columns += fmt::format(", `{}`", name);
      recipe_.items.push_back({recipe_.title, {fmt::format("SELECT {} FROM data", columns), 1}});
    }
    if (recipe_.items.empty() && recipe_.groups.empty())
      fail(recipe_.file, 0, "it has no metric, group, table or chart");
    return recipe_;
  }

 private:
  [[noreturn]] void refuse(const toml::node& node, std::string_view cause) const {
    fail(recipe_.file, line_of(node), cause);
  }

  void only(const toml::table& table, Keys keys) const {
    for (const auto& [key, node] : table) {
      if (std::ranges::count(keys, key.str()) == 0)
        fail(recipe_.file, line_of(node),
             fmt::format("{} means nothing here", in_quotes(key.str())),
             fmt::format("use {}", fmt::join(keys, ", ")));
    }
  }
  Recipe::Text text(const toml::node& node) const {
    if (!node.is_string()) refuse(node, "a text in quotes was expected");
    return {node.as_string()->get(), line_of(node)};
  }
  std::optional<Recipe::Text> text(const toml::table& table, std::string_view key) const {
    return table.contains(key) ? std::optional(text(*table.get(key))) : std::nullopt;
  }
  std::vector<std::string> texts(const toml::node& node) const {
    if (!node.is_array()) return {text(node).text};
    std::vector<std::string> all;
    for (const toml::node& each : *node.as_array()) all.push_back(text(each).text);
    return all;
  }
  std::vector<std::pair<std::string, const toml::node*>> entries(const toml::table& root,
                                                                 std::string_view key) const {
    std::vector<std::pair<std::string, const toml::node*>> all;
    if (!root.contains(key)) return all;
    const toml::node& table = *root.get(key);
    if (!table.is_table() || table.as_table()->size() > most_parts)
      refuse(table, fmt::format("[{}] with up to 100 entries was expected", key));
    for (const auto& [name, node] : *table.as_table()) all.emplace_back(name.str(), &node);
    std::ranges::stable_sort(all, {}, [](const auto& entry) { return line_of(*entry.second); });
    return all;
  }

  Recipe::Item selection(const toml::table& item, const std::string& columns, int line) const {
    const auto sql = text(item, "sql");
    std::string query = fmt::format(
        "SELECT {} FROM {}", columns,
        sql ? fmt::format("({}\n)", trimmed(sql->text).substr(
                                        0, trimmed(sql->text).find_last_not_of("; \n") + 1))
            : "data");
    if (const auto filter = text(item, "filter")) query += fmt::format(" WHERE {}\n", filter->text);
    if (const auto order = text(item, "order")) query += fmt::format(" ORDER BY {}\n", order->text);
    if (item.contains("limit") && !item["limit"].is_integer())
      refuse(*item.get("limit"), "a whole number was expected");
    if (item.contains("limit")) query += fmt::format(" LIMIT {}", item["limit"].value_or(0L));
    return {text(item, "title").value_or(Recipe::Text()).text, {query, sql ? sql->line : line}};
  }

  Recipe::Item table(const toml::table& item) const {
    only(item, {"title", "sql", "columns", "filter", "order", "limit"});
    const toml::node* columns = item.get("columns");
    return selection(item,
                     columns != nullptr ? fmt::format("{}", fmt::join(texts(*columns), ", ")) : "*",
                     line_of(columns != nullptr ? *columns : item));
  }

  Recipe::Item chart(const toml::table& item) const {
    only(item,
         {"title", "sql", "kind", "label", "x", "y", "log", "roofs", "filter", "order", "limit"});
    const Recipe::Text kind = text(item, "kind").value_or(Recipe::Text{"scatter"});
    if (kind.text != "scatter" && kind.text != "line" && kind.text != "bar")
      fail(recipe_.file, kind.line, "a chart is a scatter, line or bar");
    const auto x = text(item, "x");
    const auto y = text(item, "y");
    if (!y || (!x && kind.text != "bar"))
      refuse(item, "a chart needs y, and all but a bar chart x");
    if (item.contains("log") && !item["log"].is_boolean())
      refuse(*item.get("log"), "true or false was expected");
    Recipe::Item result =
        selection(item,
                  fmt::format("{}, {}, {}", text(item, "label").value_or(Recipe::Text{"name"}).text,
                              x ? x->text : "NULL", y->text),
                  line_of(item));
    result.plot = {kind.text == "bar"    ? Plot::Kind::bar
                   : kind.text == "line" ? Plot::Kind::line
                                         : Plot::Kind::scatter,
                   item["log"].value_or(false)};
    result.roofs = text(item, "roofs");
    return result;
  }

  Recipe recipe_;
};

}  // namespace

Recipe read_recipe(const std::filesystem::path& path) {
  if (std::error_code unknown; std::filesystem::file_size(path, unknown) > largest_recipe)
    fail(path, 0, unknown ? unknown.message() : "it is larger than the limit of 1 MiB",
         "name a TOML file, or a recipe that comes with Rafter");
  try {
    return Reader(path).read(toml::parse_file(path.string()));
  } catch (const toml::parse_error& error) {
    fail(path, static_cast<int>(error.source().begin.line), error.description());
  }
}

// Each metric wraps the query so far, so that it can use those before it, and is tried at once.
std::vector<std::variant<Grid, Plot>> run_recipe(const Recipe& recipe, const Engine& engine) {
  const auto run = [&](const std::string& sql, int line) {
    try {
      return engine.run(sql);
    } catch (const Error& error) {
      fail(recipe.file, line, error.what(), error.hint());
    }
  };
  std::string steps = fmt::format("WITH step0 AS (SELECT * FROM {}\n)", recipe.source.text);
  std::size_t count = 0;
  std::vector<std::string> taken =
      run(steps + " SELECT * FROM step0 LIMIT 0", recipe.source.line).columns;
  const auto add_step = [&](const std::string& more, const std::string& condition, int line) {
    steps += fmt::format(", step{} AS (SELECT *{} FROM step{} WHERE {}\n)", count + 1, more, count,
                         condition);
    run(fmt::format("{} SELECT * FROM step{}", steps, ++count), line);
  };
  for (const auto& [name, formula] : recipe.metrics) {
    if (has(name, "`") || std::ranges::count(taken, name) != 0)
      fail(recipe.file, formula.line, fmt::format("a metric cannot be called {}", in_quotes(name)),
           "choose a name that no column has");
    add_step(fmt::format(", ({}\n) AS `{}`", formula.text, name), "1", formula.line);
  }
  if (recipe.filter) add_step("", recipe.filter->text, recipe.filter->line);
  steps += fmt::format(", data AS (SELECT * FROM step{}) ", count);
  std::vector<std::variant<Grid, Plot>> results;
  for (const Recipe::Item& item : recipe.items) {
    Grid grid = run(steps + item.sql.text, item.sql.line);
    grid.title = item.title;
    if (!item.plot) {
      results.emplace_back(std::move(grid));
      continue;
    }
    Plot plot{item.plot->kind, item.plot->is_logarithmic, std::move(grid),
              item.roofs ? run(item.roofs->text, item.roofs->line) : Grid()};
    if (plot.points.columns.size() != 3)
      fail(recipe.file, item.sql.line, "label, x and y are one column each");
    if (item.roofs && plot.roofs.columns.size() != 3)
      fail(recipe.file, item.roofs->line, "roofs have three columns: a name, a height and a slope");
    results.emplace_back(std::move(plot));
  }
  return results;
}

}  // namespace rafter::query
