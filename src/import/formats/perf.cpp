// `perf stat` as text, with -x and with -j, whole or in intervals.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "import/formats/formats.h"
#include "import/text/cells.h"

namespace rafter::import {
namespace {

struct PerfRow {
  std::string time;   // of the interval's end
  std::string scope;  // the CPU, thread or cgroup
  std::string value;
  std::string unit;
  std::string event;
  std::string percent;  // of the time in which it was counted
};

bool is_value(std::string_view text) {
  return text.starts_with("<not ") || read_numeral(text).kind == Numeral::Kind::number;
}

struct EventName {
  std::string unit;  // the PMU
  std::string name;
};

// "cycles:u", "cpu_core/cycles/u", "uncore_imc_2/cas_count_read/", "unc_m_cas_count.rd
// [uncore_imc_2]"
EventName split_event(std::string_view event) {
  const std::vector<std::string_view> parts = words_of(event, "/");
  if (parts.size() < 2) {
    const std::string_view name = event.substr(0, event.find_first_of(" ["));
    const std::size_t colon = name.rfind(':');
    const bool modified =
        colon != name.npos && name.find_first_not_of("ukhIGHpPSDWebR", colon + 1) == name.npos;
    return {"", std::string(modified ? name.substr(0, colon) : name)};
  }
  return {key_of(parts[0]), std::string(parts[1].substr(
                                0, has(parts[1], "=") ? parts[1].size() : parts[1].find(':')))};
}

class Run {
 public:
  explicit Run(Input& input) : input_(input) {}

  bool is_empty() const { return entry_.counts.empty() && entry_.figures.empty(); }

  void add(const PerfRow& row) {
    if (!row.time.empty()) {
      if (row.time != time_) previous_ = std::exchange(spelt_, {});
      time_ = row.time;
      // It has a point in any locale, and so says nothing of the other numbers.
      const Numeral time = read_numeral(row.time);
      entry_.set("seconds",
                 time.proves && time.value >= 0 ? time.value : input_.number(row.time, "time"),
                 "the last interval's time");
    } else if (!time_.empty()) {
      return;  // --summary repeats the intervals
    }
    // An event that is in two groups is printed twice.
    if (!spelt_.insert(row.scope + '\n' + row.event).second) return;
    if (spelt_.size() > most_counts) input_.fail_here("the file has too many events", "split it");
    const auto [unit, name] = split_event(row.event);
    const double percent = input_.try_number(row.percent, "percent").value_or(NAN);
    double value = input_.number(row.value, row.event);
    // The memory controllers' lines come as MiB.
    value *= bytes_in(row.unit) ? *bytes_in(row.unit) / 64 : seconds_in(row.unit).value_or(1);
    if (percent < 99.5 && !std::isnan(value)) least_percent_ = std::min(least_percent_, percent);
    if (unit.starts_with("uncore_imc_") && all_digits(unit.substr(11))) channels_.insert(unit);
    const bool is_hybrid = unit == "cpu_core" || unit == "cpu_atom";
    if (is_hybrid && value > 0) core_kinds_.insert(unit);
    // Nothing ran there, or then: the counter was never enabled.
    const bool is_idle =
        row.value == "<not counted>" &&
        (is_hybrid || ((!row.time.empty() || !row.scope.empty()) && !(percent < 100)));
    double& sum = entry_.counts.try_emplace(name, NAN).first->second;
    if (is_idle || (is_hybrid && std::isnan(value))) return;
    sum = counted_.insert(name).second ? value : sum + value;
  }

  void add_time(std::string_view what, double seconds) {
    if (what == "time") return entry_.set("seconds", seconds, "seconds time elapsed");
    cpu_seconds_ = (std::isnan(cpu_seconds_) ? 0 : cpu_seconds_) + seconds;
  }
  bool has_seconds() const { return entry_.figures.contains("seconds"); }

  Reading finish(const std::string& command) {
    if (spelt_.size() < previous_.size() && std::ranges::includes(previous_, spelt_)) {
      input_.fail_truncated("its last interval has only some of the events");
    }
    Reading reading{.command = command};
    const auto count = [&](const char* name) {
      return entry_.counts.contains(name) ? entry_.counts[name] : NAN;
    };
    if (!has_seconds()) entry_.set("seconds", count("duration_time"), "duration_time");
    entry_.set("thread_seconds", count("task-clock"), "task-clock");
    entry_.set("thread_seconds", cpu_seconds_, "seconds user + seconds sys");
    entry_.derive_for_cpu();
    reading.entries.push_back(std::move(entry_));
    if (core_kinds_.size() > 1) {
      reading.warnings.push_back(
          {"counter-caveat",
           "The program ran on both kinds of core, and perf scales each kind's counts up to the "
           "whole "
           "run, so their sum can be too high. Pin the program to one kind."});
    } else if (least_percent_ < 100) {
      reading.warnings.push_back(
          {"multiplexed",
           fmt::format(
               "Events took turns, and perf scaled them up from as little as {:.0f}% of the run.",
               least_percent_)});
    }
    if (channels_.size() == 1) {
      reading.warnings.push_back(
          {"partial-count", fmt::format("DRAM bytes are those of {} alone. Name the event "
                                        "uncore_imc to count every channel.",
                                        *channels_.begin())});
    }
    return reading;
  }

 private:
  Input& input_;
  Entry entry_{.machine = {DeviceKind::cpu}};
  std::string time_;
  std::set<std::string> spelt_;  // the events of this interval, and of the one before
  std::set<std::string> previous_;
  std::set<std::string> counted_;
  std::set<std::string> channels_;
  std::set<std::string> core_kinds_;
  double least_percent_ = 100;
  double cpu_seconds_ = NAN;
};

bool is_json(std::string_view line) {
  return trimmed(line).starts_with('{') && has(line, "\"counter-value\"");
}

PerfRow json_row(Input& input) {
  // perf writes its locale's decimal commas even here.
  std::string line(input.line());
  bool in_quotes = false;
  for (std::size_t at = 1; at + 1 < line.size(); ++at) {
    if (line[at] == '"' && line[at - 1] != '\\') in_quotes = !in_quotes;
    if (!in_quotes && line[at] == ',' && is_digit(line[at - 1]) && is_digit(line[at + 1]))
      line[at] = '.';
  }
  const auto object = nlohmann::json::parse(line, nullptr, false);
  if (!object.is_object()) input.fail_truncated("a line is not whole JSON");
  const auto text = [&](const char* key) -> std::string {
    const auto found = object.find(key);
    if (found == object.end() || found->is_structured()) return "";
    return found->is_string()   ? found->get<std::string>()
           : found->is_number() ? fmt::format("{:.9f}", found->get<double>())
                                : "";
  };
  PerfRow row{text("interval"),    "", text("counter-value"), text("unit"), text("event"),
              text("pcnt-running")};
  for (const char* key : {"cpu", "core", "die", "socket", "node", "thread", "cgroup"})
    row.scope += text(key);
  return row;
}

// [time,] [CPU or socket, ...] value, unit, event, [cgroup,] [variance,] run time, percent, ...
std::optional<PerfRow> csv_row(std::string_view line, Cells& cells) {
  for (const char separator : {';', '\t', ',', '|'}) {
    if (!has(line, {&separator, 1}) || !cells.split(line, separator)) continue;
    std::size_t at = 2;
    while (at < std::min<std::size_t>(cells.size(), 7) &&
           (cells[at].empty() || !is_letter(cells[at][0]) || !is_value(cells[at - 2]) ||
            is_value(cells[at - 1]) || seconds_in(cells[at]) || bytes_in(cells[at]) ||
            cells[at] == "Joules")) {
      ++at;
    }
    if (at >= std::min<std::size_t>(cells.size(), 7)) continue;
    PerfRow row{.value = std::string(cells[at - 2]),
                .unit = std::string(cells[at - 1]),
                .event = std::string(cells[at])};
    std::size_t value = at - 2;
    while (std::ranges::count(row.event, '/') == 1 && at + 1 < cells.size())
      row.event += fmt::format(",{}", cells[++at]);
    for (++at; at < cells.size() && !is_value(cells[at]); ++at) {
      if (!cells[at].ends_with('%')) row.scope += cells[at];
    }
    if (all_digits(cells[at]) && cells[at + 1].ends_with('%')) at += 2;
    row.percent = cells[at + 1];
    // A decimal comma parts a number into two cells, as the percentage shows: "100,00".
    const auto is_parted = [&](std::size_t cell) {
      return separator == ',' && all_digits(cells[cell]) && all_digits(cells[cell + 1]) &&
             (cells[cell + 1].size() == 2 || cells[cell + 1].size() == 6);
    };
    if (is_parted(at + 1)) {
      row.percent = fmt::format("{}.{}", cells[at + 1], cells[at + 2]);
      if (value > 0 && !row.unit.empty() && row.unit != "ns" && is_parted(value - 1))
        row.value = fmt::format("{}.{}", cells[--value], row.value);
    }
    for (std::size_t cell = 0; cell < value; ++cell) {
      (cell == 0 && is_value(cells[0]) ? row.time : row.scope) += cells[cell];
    }
    return row;
  }
  return std::nullopt;
}

// [time] [CPU or socket ...] value [unit] event [cgroup] [# comment] [( +- 1% )] [(50.00%)]
std::optional<PerfRow> text_row(Input& input, bool has_time) {
  std::string line(input.line());
  PerfRow row;
  if (const std::size_t open = line.rfind('(');
      open != line.npos && trimmed(line).ends_with("%)")) {
    row.percent = line.substr(open + 1, line.rfind('%') - open - 1);
  }
  line.resize(std::min({line.find('#'), line.find(" ("), line.size()}));
  std::vector<std::string_view> words = words_of(line);
  auto word = words.begin();
  if (has_time && word != words.end()) row.time = *word++;
  if (word != words.end() && is_letter(word->front()) && is_digit(word->back())) {
    row.scope = *word++;
    // A socket or a core comes with its number of CPUs.
    if (!row.scope.starts_with("CPU") && words.end() - word > 2 && all_digits(*word) &&
        (is_digit(word[1][0]) || word[1] == "<not"))
      ++word;
  }
  for (; word != words.end() &&
         (is_digit(word->front()) || word->starts_with('<') || word->ends_with('>'));
       ++word) {
    row.value += (row.value.empty() ? "" : " ") + std::string(*word);
  }
  if (word == words.end() || !is_value(row.value) || (has_time && !is_value(row.time)))
    return std::nullopt;
  if (seconds_in(*word) || bytes_in(*word) || *word == "Joules") row.unit = *word++;
  // A count is whole, so the mark in "1.234" is one between groups.
  if (row.unit.empty() && read_numeral(row.value).ambiguous)
    std::erase_if(row.value, [](char letter) { return !is_digit(letter); });
  // One old release broke the line after "Joules".
  if (word == words.end()) {
    if (!input.next()) input.fail_truncated("its last row has no event");
    row.event = trimmed(input.line().substr(0, input.line().find('#')));
    return row;
  }
  row.event = *word++;
  for (; word != words.end(); ++word) row.scope += *word;
  return row;
}

bool is_interval_heading(std::string_view key) {
  return key.starts_with("time_") && has(key, "counts_unit_events");
}

class PerfReader {
 public:
  explicit PerfReader(Input& input) : input_(input), run_(std::in_place, input) {}

  Readings read() {
    while (input_.next()) {
      const std::string_view line = trimmed(input_.line());
      const std::string key = key_of(line.substr(0, 200));
      if (key.starts_with("performance_counter_stats_for")) {
        // After intervals, this heads their summary.
        if (layout_ == Layout::intervals) continue;
        begin(Layout::text);
        const std::size_t first = line.find('\'');
        const std::size_t last = line.rfind('\'');
        if (first < last) command_ = line.substr(first + 1, last - first - 1);
      } else if (line.starts_with("# started on")) {
        begin(Layout::unknown);
      } else if (is_interval_heading(key)) {
        if (layout_ != Layout::intervals) begin(Layout::intervals);
      } else if (!line.empty() && !line.starts_with('#')) {
        read_row(line, key);
      }
    }
    begin(Layout::unknown);
    if (cut_blocks_.empty()) return std::move(readings_);
    if (readings_.empty()) input_.fail_truncated("'seconds time elapsed' is missing");
    readings_[0].warnings.push_back(cut_blocks_warning(input_, cut_blocks_));
    return std::move(readings_);
  }

 private:
  enum class Layout { unknown, text, intervals, rows };

  void begin(Layout layout) {
    if (layout_ == Layout::text && !run_->has_seconds()) {
      cut_blocks_.push_back(std::to_string(first_line_));
    } else if (!run_->is_empty() &&
               !(layout_ == Layout::rows && layout == Layout::text && !is_sure_)) {
      readings_.push_back(run_->finish(command_));
    }
    run_.emplace(input_);
    first_line_ = input_.line_number();
    layout_ = layout;
    is_sure_ = false;
  }

  void read_row(std::string_view line, const std::string& key) {
    if (layout_ == Layout::text) {
      const std::vector<std::string_view> words = words_of(line);
      const auto seconds = std::ranges::find(words, "seconds");
      if (words.end() - seconds >= 2 && is_value(words[0]) &&
          (has(key, "seconds_time_elapsed") || seconds[1] == "user" || seconds[1] == "sys")) {
        return run_->add_time(seconds[1], input_.number(words[0], "seconds"));
      }
      if (run_->has_seconds()) return;
    }
    if (layout_ == Layout::text || layout_ == Layout::intervals) {
      if (const auto row = text_row(input_, layout_ == Layout::intervals)) return run_->add(*row);
    } else if (is_json(line)) {
      layout_ = Layout::rows;
      is_sure_ = true;
      if (const PerfRow row = json_row(input_); !row.event.empty()) run_->add(row);
      return;
    } else if (const auto row = csv_row(line, cells_)) {
      if (!input_.line_is_ended() && cells_.size() < widest_ && row->percent.empty())
        input_.fail_truncated("its last row lacks cells");
      widest_ = cells_.size();
      layout_ = Layout::rows;
      is_sure_ = is_sure_ || !row->percent.empty();
      return run_->add(*row);
    }
    if (!input_.line_is_ended() && layout_ != Layout::unknown && layout_ != Layout::text &&
        (is_digit(line[0]) || has("{<", line.substr(0, 1))) && !line.ends_with('}')) {
      input_.fail_truncated("its last row is not whole");
    }
  }

  Input& input_;
  Cells cells_;
  std::optional<Run> run_;
  Layout layout_ = Layout::unknown;
  bool is_sure_ = false;  // that the rows so far are perf's, and not the program's own output
  std::size_t widest_ = 0;
  std::uint64_t first_line_ = 0;
  std::vector<std::string> cut_blocks_;  // their first lines
  std::string command_;
  Readings readings_;
};

Readings read_perf(Input& input) { return PerfReader(input).read(); }

Sign sign_of_perf(std::string_view line, std::string_view key) {
  if (key.starts_with("performance_counter_stats_for") || is_json(line) ||
      (is_interval_heading(key) && trimmed(line).starts_with('#'))) {
    return Sign::strong;
  }
  if (line.size() > 1000 || line.find_first_of(",;\t|") == line.npos) return Sign::none;
  Cells cells;
  const std::optional<PerfRow> row = csv_row(line, cells);
  const bool is_event = row && cells.size() <= 16 &&
                        (is_value(row->percent) || has(row->event, "/") || has(row->event, "-") ||
                         counters::Formulas::named("cpu").counter(split_event(row->event).name));
  return is_event ? Sign::weak : Sign::none;
}

}  // namespace

const Format perf_format{"perf", sign_of_perf, read_perf};

}  // namespace rafter::import
