// Nsight Compute's CSV and text, in each of their layouts.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "import/formats/formats.h"
#include "import/formats/ncu_launches.h"
#include "import/text/table.h"

namespace rafter::import {
namespace {

std::optional<Header> csv_header(std::string_view line) {
  std::optional<Header> header = Header::of(line, {"kernel_name"});
  if (!header || header->has({"dispatch_id", "counter_name"})) return std::nullopt;
  bool has_metrics = header->has({"metric_name"});
  for (Column column = 0; column < header->size(); ++column) {
    has_metrics = has_metrics || has(header->name(column), "__");
  }
  return has_metrics ? header : std::nullopt;
}

// The GUI's export has one `name [unit],value` on a line, from "ID,0" on.
std::optional<char> gui_separator(std::string_view line, std::string_view key) {
  if (!key.starts_with("id_") || !all_digits(key.substr(3))) return std::nullopt;
  const std::size_t at = line.find_first_of(",;\t");
  return at == line.npos ? std::nullopt : std::optional(line[at]);
}

// "  name (1, 1, 1)x(32, 1, 1), Context 1, Stream 7", or with a date in place of the shapes.
bool is_text_heading(std::string_view line) {
  return has(line, ", Context ") && has(line, ", Stream ");
}

struct Identity {
  explicit Identity(const Header& header)
      : id(header.find({"id"})),
        process(header.find({"process_id"})),
        program(header.find({"process_name"})),
        kernel(header.find({"kernel_name"})),
        grid(header.find({"grid_size"})),
        block(header.find({"block_size"})),
        device(header.find({"device"})),
        count(header.find({"invocations"})) {}

  NcuLaunches::Launch launch(const Table& table) const {
    const double launches = table.number(count);
    return {std::string(table[kernel]), std::string(table[grid]), std::string(table[block]), "",
            launches >= 1 ? launches : 1};
  }

  Column id, process, program, kernel, grid, block, device, count;
};

// One row for each launch and metric. A summary has no ID, and a group for each kernel and shape.
Reading read_long(Input& input, const Header& header) {
  const Identity at(header);
  const Column name = header.find({"metric_name"});
  const Column unit = header.find({"metric_unit"});
  const Column value = header.find({"metric_value", "average"});
  if (value == no_column) input.fail_truncated("the header has no 'Metric Value' or 'Average'");
  Table table(input, header, std::max({at.kernel, name, value}));
  NcuLaunches launches(input);
  const std::vector<Column> keys =
      at.id != no_column ? std::vector{at.id, at.process}
                         : std::vector{at.kernel, at.grid, at.block, at.device, at.process};
  std::vector<std::string> current(keys.size(), "\n");
  std::string program;
  double last_id = -1;
  while (table.next()) {
    if (table[name].empty()) continue;
    if (table[value].empty() && !input.line_is_ended()) input.fail_truncated("a row has no value");
    if (!std::ranges::equal(keys, current, {}, [&](Column key) { return table[key]; })) {
      const double id = at.id == no_column ? NAN : read_numeral(table[at.id]).value;
      if (id < last_id && table[at.process] == current[1]) {
        input.fail_here("the rows of one launch are not together", "sort the file by ID");
      }
      last_id = id;
      launches.end_launch();
      launches.launch() = at.launch(table);
      std::ranges::transform(keys, current.begin(), [&](Column key) { return table[key]; });
      program = table[at.program];
    }
    launches.add(launches.metric(table[name], table[unit]), table[value]);
  }
  Reading reading = launches.finish();
  reading.command = program;
  return reading;
}

// A row of units, then one row for each launch.
Reading read_raw(Input& input, const Header& header) {
  const Identity at(header);
  Table table(input, header);
  NcuLaunches launches(input);
  std::vector<std::pair<Column, int>> metrics;
  std::string program;
  while (table.next()) {
    if (table[at.kernel].empty()) {
      if (std::ranges::any_of(metrics,
                              [&](const auto& metric) { return !table[metric.first].empty(); })) {
        input.fail_here("the row has no kernel's name",
                        "remove it: only one row of units may follow the header");
      }
      if (!metrics.empty()) continue;
      for (Column column = 0; column < header.size(); ++column) {
        if (!has(header.name(column), "__")) continue;
        metrics.emplace_back(column, launches.metric(header.name(column), table[column]));
      }
      continue;
    }
    if (metrics.empty()) {
      input.fail_here("the row of units under the header is missing",
                      "keep it: without it, 1.5 may be seconds or microseconds");
    }
    launches.launch() = at.launch(table);
    for (const auto& [column, metric] : metrics) launches.add(metric, table[column]);
    launches.end_launch();
    program = table[at.program];
  }
  Reading reading = launches.finish();
  reading.command = program;
  return reading;
}

// Each further column, and each further "ID" line, is another launch.
Reading read_gui(Input& input, char separator) {
  constexpr std::size_t most_cells = 4'000'000;
  struct GuiRow {
    std::string name;
    std::vector<std::string> values;
  };
  NcuLaunches launches(input);
  std::vector<GuiRow> rows;
  const auto flush = [&] {
    for (std::size_t launch = 0; !rows.empty() && launch < rows.front().values.size(); ++launch) {
      for (const auto& [name, values] : rows) {
        if (launch >= values.size()) continue;
        const std::size_t bracket = name.ends_with(']') ? name.rfind(" [") : name.npos;
        const std::string key = key_of(name.substr(0, bracket));
        NcuLaunches::Launch& about = launches.launch();
        if (key == "function_name" || key == "kernel_name") about.kernel = values[launch];
        if (key == "device_name") about.device = values[launch];
        if (key == "grid_size") about.grid = values[launch];
        if (key == "block_size") about.block = values[launch];
        if (!has(name, "__")) continue;
        const std::string unit =
            bracket == name.npos ? "" : name.substr(bracket + 2, name.size() - bracket - 3);
        launches.add(launches.metric(name.substr(0, bracket), unit), values[launch]);
      }
      launches.end_launch();
    }
    rows.clear();
  };
  if (separator == ';') input.doubt_points();
  std::size_t held = 0;
  Cells cells;
  for (input.again(); input.next();) {
    const bool whole = cells.split(input.line(), separator);
    if (!input.line_is_ended() && (!whole || cells.size() < 2)) {
      input.fail_truncated("its last line has no value");
    }
    if (key_of(cells[0]) == "id") {
      flush();
      held = 0;
    }
    if (cells.size() < 2 || cells.is_blank()) continue;
    held += cells.size();
    if (held > most_cells) {
      input.fail_here("the GUI's layout is limited to four million cells", "export with ncu --csv");
    }
    GuiRow& row = rows.emplace_back(GuiRow{std::string(cells[0])});
    for (std::size_t cell = 1; cell < cells.size(); ++cell) row.values.emplace_back(cells[cell]);
  }
  flush();
  return launches.finish();
}

NcuLaunches::Launch text_launch(std::string_view line) {
  std::string_view name = trimmed(line.substr(0, line.rfind(", Context ")));
  NcuLaunches::Launch launch;
  const std::size_t cross = name.rfind(")x(");
  const std::size_t open = cross == name.npos ? name.npos : name.rfind(" (", cross);
  if (open != name.npos) {
    launch.grid = name.substr(open, cross - open);
    launch.block = name.substr(cross + 2);
    name = name.substr(0, open);
  } else if (const std::size_t date = name.rfind(", 20"); date != name.npos) {
    name = name.substr(0, date);
  }
  launch.kernel = name;
  return launch;
}

// A summary's heading: "  name (1, 1, 1)x(32, 1, 1), Device 0, CC 8.9, Invocations 2".
bool is_summary_heading(std::string_view line) {
  return has(line, ")x(") && has(line, ", Invocations ");
}

Reading read_text(Input& input) {
  NcuLaunches launches(input);
  std::optional<Ruler> ruler;  // of the table that is open
  bool after_header = false;
  bool has_rows = false;
  bool is_raw_page = false;
  std::size_t width = 0;
  for (input.again(); input.next();) {
    const std::string_view line = input.line();
    if (trimmed(line).empty()) continue;
    if (is_text_heading(line) || is_summary_heading(line)) {
      launches.end_launch();
      const bool is_summary = !is_text_heading(line);
      launches.launch() = text_launch(is_summary ? line.substr(0, line.rfind(", Device ")) : line);
      if (is_summary) {
        launches.launch().count = std::max(1.0, input.number(words_of(line).back(), "Invocations"));
      }
      ruler.reset();
      has_rows = false;
    } else if (Ruler::is_rule(line)) {
      // Old releases rule a table above and below, and newer ones under its header too. The raw
      // page has only the rule under its header.
      if (!ruler) is_raw_page = after_header;
      width = trimmed(line).data() - line.data() + trimmed(line).size();
      ruler = !ruler || after_header ? std::optional(Ruler(line)) : std::nullopt;
    } else if (ruler && !trimmed(line).starts_with("Metric Name")) {
      const std::vector<std::string_view> cells = ruler->cells(line);
      if (is_raw_page && !has(cells[0], "__")) continue;
      if (!input.line_is_ended() && line.size() < width)
        input.fail_truncated("it ends inside a row");
      if (cells.size() >= 3) launches.add(launches.metric(cells[0], cells[1]), cells.back());
      has_rows = true;
    }
    after_header = trimmed(line).starts_with("Metric Name");
  }
  if ((ruler && !is_raw_page) || !has_rows) input.fail_truncated("it ends inside a table");
  return launches.finish();
}

Sign sign_of_ncu(std::string_view line, std::string_view key) {
  if (key == "id_0" && gui_separator(line, key)) return Sign::weak;
  return strong_if((has(key, "kernel_name") && csv_header(line)) || is_text_heading(line) ||
                   is_summary_heading(line) || key.starts_with("api_call_id_") ||
                   line.starts_with("==PROF== Connected"));
}

Readings read_ncu(Input& input) {
  Readings readings;
  std::string complaint;
  while (input.next()) {
    const std::string_view line = input.line();
    const std::string key = key_of(line);
    if (complaint.empty() && (line.starts_with("==ERROR==") || line.starts_with("==WARNING=="))) {
      complaint = line.substr(0, 300);
    }
    if (const auto header = has(key, "kernel_name") ? csv_header(line) : std::nullopt) {
      readings.push_back((header->has({"metric_name"}) ? read_long : read_raw)(input, *header));
    } else if (const auto separator = gui_separator(line, key)) {
      readings.push_back(read_gui(input, *separator));
    } else if (is_text_heading(line) || is_summary_heading(line)) {
      readings.push_back(read_text(input));
    }
  }
  if (readings.empty() && !complaint.empty()) {
    input.fail("Nsight Compute profiled no kernel: " + in_quotes(complaint),
               "mend that, and run it again");
  }
  return readings;
}

}  // namespace

const Format ncu_format{"ncu", sign_of_ncu, read_ncu};

}  // namespace rafter::import
