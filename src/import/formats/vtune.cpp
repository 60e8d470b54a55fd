// VTune's reports of hardware events, and its summaries, as CSV and as text.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "import/formats/formats.h"
#include "import/text/table.h"

namespace rafter::import {
namespace {

// "UNC_M_CAS_COUNT.RD[UNIT2]" is one of several that add up, and "_PS" marks a precise event.
std::string event_name(std::string_view name) {
  name = trimmed(name.substr(0, name.find('[')));
  for (const std::string_view suffix : {":Self", "_PS", "_ps"}) {
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
  }
  return std::string(name);
}

bool names_events(std::string_view key) {
  return has(key, "hardware_event_count_") || has(key, "uncore_event_count_");
}

// The rows of a report of events. Those of functions are kernels, and any others add up.
class Events {
 public:
  Events(Input& input, const std::vector<std::string>& names) : input_(input), names_(names) {
    std::set<std::string> seen;
    for (Column column = 0; column < names.size(); ++column) {
      const std::string key = key_of(names[column]);
      if (!seen.insert(key).second || key.ends_with("_total")) continue;
      const std::size_t colon = names[column].find(':');
      if (names_events(key) && colon != std::string::npos) {
        // Text gives large counts in thousands or millions: "...ANY (M)".
        std::string_view event = std::string_view(names[column]).substr(colon + 1);
        double scale = 1;
        if (event.size() > 4 && event.ends_with(')') && event[event.size() - 3] == '(') {
          scale = scale_of(fmt::format("{}inst", event[event.size() - 2]));
          event.remove_suffix(3);
        }
        events_.push_back({column, event_name(event), scale});
      }
      if (key == "function" || key == "source_function" || key == "task_type") function_ = column;
      if (key == "module") module_ = column;
      if (key == "source_file") file_ = column;
      if (key == "cpu_time" || key == "cpu_time_self") time_ = column;
    }
  }

  void add(const auto& cell) {
    const std::string name(cell(function_));
    // Whoever sums a sheet adds a row, and whoever labels it adds another.
    if (key_of(cell(0)) == "total" || cell(0).empty() || (function_ != no_column && name.empty()))
      return;
    const std::string module(function_ == no_column ? "" : cell(module_));
    const auto [found, added] = entries_.try_emplace({name, module}, reading_.entries.size());
    if (added) {
      Entry& entry = reading_.add(input_, {.name = name, .machine = {DeviceKind::cpu}});
      if (name.starts_with("[Loop")) entry.kind = KernelKind::loop;
      if (!module.empty()) entry.module = module;
      if (!name.empty() && !cell(file_).empty() && cell(file_) != "[Unknown]")
        entry.file = cell(file_);
    }
    Entry& entry = reading_.entries[found->second];
    for (const auto& [column, event, scale] : events_) {
      entry.counts[event] += scale * input_.number(cell(column), names_[column]);
    }
    if (time_ != no_column) entry.counts["CPU Time"] += input_.quantity(cell(time_), names_[time_]);
  }

  Reading finish() {
    for (Entry& entry : reading_.entries) {
      if (const auto time = entry.counts.extract("CPU Time"))
        entry.set("thread_seconds", time.mapped(), "CPU Time");
      entry.derive("cpu");
    }
    return std::move(reading_);
  }

 private:
  struct Event {
    Column column;
    std::string name;
    double scale;
  };

  Input& input_;
  std::vector<std::string> names_;
  std::vector<Event> events_;
  Column function_ = no_column, module_ = no_column, file_ = no_column, time_ = no_column;
  std::map<std::pair<std::string, std::string>, std::size_t> entries_;
  Reading reading_;
};

std::optional<Reading> read_events(Input& input) {
  const std::string line(input.line());
  Cells cells;
  for (const char separator : {'\t', ';', ','}) {
    if (!cells.split(line, separator) || cells.size() < 2) continue;
    const std::string first = key_of(cells[0]);
    const std::optional<Header> header = Header::of(line, {first});
    if (!header) continue;
    std::vector<std::string> names(header->size());
    for (Column column = 0; column < names.size(); ++column) names[column] = header->name(column);
    Events events(input, names);
    for (Table table(input, *header); table.next();)
      events.add([&](Column column) { return table[column]; });
    return events.finish();
  }
  if (!input.next() || !Ruler::is_rule(input.line())) return std::nullopt;
  const Ruler ruler(input.line());
  const std::vector<std::string_view> names = ruler.cells(line);
  Events events(input, {names.begin(), names.end()});
  while (input.next() && !trimmed(input.line()).empty() && !input.line().starts_with("vtune:")) {
    const std::vector<std::string_view> row = ruler.cells(input.line());
    if (row.back().empty() && !input.line_is_ended())
      input.fail_truncated("its last row lacks cells");
    events.add([&](Column column) { return column < row.size() ? row[column] : ""; });
  }
  return events.finish();
}

// A tree of names and values, with a table of bandwidths or of events here and there.
class Summary {
 public:
  explicit Summary(Input& input) : input_(input) {}

  void add(const std::vector<std::string_view>& cells) {
    if (cells.empty()) return;
    const std::string key = key_of(cells[0]);
    const std::string_view value = cells.size() > 1 ? cells[1] : "";
    if (key == "collection_and_platform_info") is_whole_ = true;
    if (key == "bandwidth_domain") {
      average_ = std::ranges::find(cells, "average", key_of) - cells.begin();
    } else if (key.ends_with("_gb_sec") && average_ < cells.size()) {
      const std::optional<Level> level = bandwidth_roof(key, 0).level;
      if (level && !has(key, "single_package") && !has(key, "_read") && !has(key, "_write")) {
        rates_.try_emplace(*level == Level::hbm ? "bytes.HBM" : "bytes.DRAM",
                           input_.number(cells[average_], "Average"), "average GB/sec");
      }
    } else if (key == "elapsed_time" || key == "cpu_time") {
      const char* figure = key == "cpu_time" ? "thread_seconds" : "seconds";
      if (!entry_.figures.contains(figure))
        entry_.set(figure, input_.quantity(value, cells[0]), std::string(cells[0]));
    } else if (key == "dp_gflops" || key == "sp_gflops" || key == "x87_gflops") {
      rates_.try_emplace(key[0] == 'd'   ? "flops.fp64"
                         : key[0] == 's' ? "flops.fp32"
                                         : "flops.x87",
                         input_.number(value, cells[0]), std::string(cells[0]));
    } else if (key == "total_thread_count") {
      if (const double threads = input_.number(value, cells[0]); threads < 1e9)
        entry_.threads = static_cast<int>(threads);
    } else if (key == "application_command_line") {
      reading_.command = value;
    } else if (key == "name" && last_key_ == "cpu") {
      entry_.machine.name = value;
    } else if (const auto number = input_.try_number(split_quantity(value).number, cells[0])) {
      const std::string name = key == "instructions_retired" ? "instructions"
                               : key == "clockticks"         ? "cycles"
                                                             : event_name(cells[0]);
      const bool is_event = has(name, "_") || name == "instructions" || name == "cycles";
      if (is_event && seen_.insert(key).second) entry_.counts[name] += *number;
    }
    last_key_ = key;
  }

  Reading finish() {
    if (!is_whole_ && !input_.line_is_ended())
      input_.fail_truncated("it ends before 'Collection and Platform Info'");
    entry_.derive("cpu");
    const auto seconds = entry_.figures.find("seconds");
    for (const auto& [figure, rate] : rates_) {
      if (seconds == entry_.figures.end() || entry_.figures.contains(figure)) continue;
      entry_.set(figure, 1e9 * rate.first * seconds->second.value, rate.second + " * Elapsed Time");
      if (figure.starts_with("bytes.") && entry_.figures.contains(figure))
        entry_.figures[figure].socket_wide = true;
    }
    if (!entry_.figures.empty()) reading_.entries.push_back(std::move(entry_));
    return std::move(reading_);
  }

 private:
  Input& input_;
  Reading reading_;
  Entry entry_{.machine = {DeviceKind::cpu}};
  std::map<std::string, std::pair<double, std::string>> rates_;
  std::set<std::string> seen_;
  std::string last_key_;
  std::size_t average_ = -1;
  bool is_whole_ = false;
};

// The command line holds bare quotes, so each line is split on its own.
Reading read_csv_summary(Input& input, const Header& header) {
  const Column level = header.find({"hierarchy_level"});
  const Column name = header.find({"metric_name"});
  const Column value = header.find({"metric_value"});
  if (header.separator() == ';') input.doubt_points();
  Summary summary(input);
  for (Cells cells; input.next();) {
    cells.split(input.line(), header.separator());
    std::vector<std::string_view> row(cells.size());
    for (Column column = 0; column < cells.size(); ++column) row[column] = cells[column];
    // A spreadsheet that reverses the columns takes those past the header along.
    if (level > name) {
      while (!row.empty() && row.back().empty()) row.pop_back();
      std::ranges::reverse(row);
    } else if (value < name && name < row.size()) {
      std::swap(row[name], row[value]);
    }
    if (row.size() >= 2 && read_numeral(row[0]).kind == Numeral::Kind::number)
      summary.add({row.begin() + 1, row.end()});
  }
  return summary.finish();
}

// "Name: value", or a table's cells with two or more spaces between them.
Reading read_text_summary(Input& input) {
  Summary summary(input);
  for (input.again(); input.next();) {
    std::string_view line = trimmed(input.line());
    std::vector<std::string_view> cells;
    const std::string_view separator = has(line, ": ") ? ": " : "  ";
    for (std::size_t gap = 0; !line.empty();
         line = trimmed(line.substr(std::min(gap + 1, line.size())))) {
      gap = std::min(separator == ": " && !cells.empty() ? line.npos : line.find(separator),
                     line.size());
      cells.push_back(line.substr(0, gap));
    }
    // Releases before 2018 put one space after an event.
    if (cells.size() == 1 && has(cells[0], "[UNIT")) cells = words_of(cells[0]);
    summary.add(cells);
  }
  return summary.finish();
}

bool starts_text_summary(std::string_view line) {
  return line.starts_with("Elapsed Time: ") && line.size() > 14 && is_digit(line[14]);
}

// VTune leaves the line of its progress open, so its report starts behind that.
std::size_t progress_in(std::string_view line) {
  constexpr std::string_view progress = "Generating a report";
  const std::size_t at = line.rfind(progress);
  return at == line.npos ? 0
                         : std::min(line.find_first_not_of(' ', at + progress.size()), line.size());
}

Readings read_vtune(Input& input) {
  Readings readings;
  while (input.next()) {
    input.drop_from_line(progress_in(input.line()));
    const std::string key = key_of(input.line());
    if (const auto header = has(key, "hierarchy_level")
                                ? Header::of(input.line(), {"hierarchy_level"})
                                : std::nullopt) {
      readings.push_back(read_csv_summary(input, *header));
    } else if (starts_text_summary(input.line()) || has(key, "_event_type_")) {
      readings.push_back(read_text_summary(input));
    } else if (auto reading = names_events(key) ? read_events(input) : std::nullopt) {
      readings.push_back(std::move(*reading));
    }
  }
  return readings;
}

Sign sign_of_vtune(std::string_view line, std::string_view key) {
  if (starts_text_summary(line.substr(progress_in(line)))) return Sign::weak;
  return strong_if(names_events(key) || (has(key, "hierarchy_level") && has(key, "metric_name")) ||
                   key == "collection_and_platform_info" || key.starts_with("uncore_event_type_"));
}

}  // namespace

const Format vtune_format{"vtune", sign_of_vtune, read_vtune};

}  // namespace rafter::import
