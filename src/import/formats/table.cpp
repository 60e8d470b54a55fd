// A plain table: a row for each kernel, or in the long form a row for each kernel and counter.
#include "import/text/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.h"
#include "import/formats/formats.h"
#include "model/names.h"

namespace rafter::import {
namespace {

struct Meaning {
  std::string figure;  // or "calls", or "threads"
  double scale = 1;
  bool has_unit = false;
  bool is_plain = true;  // without a word such as "total"
};

bool is_one_of(std::string_view word, Keys words) { return std::ranges::count(words, word) != 0; }

// "flops_fp64", "FP64 GFLOP", "bytes.DRAM", "L2 (MB)", "time [ms]". Nothing for a rate.
std::optional<Meaning> meaning_of(const std::string& name) {
  const std::string key = unit_key_of(name);
  if (is_one_of(key, {"instructions", "cycles", "joules", "thread_seconds", "calls"}))
    return Meaning{key};
  if (has(name, "/")) return std::nullopt;
  std::optional<Precision> precision;
  std::optional<Level> level;
  std::optional<double> flops, bytes, seconds;
  bool is_time = false;
  bool is_plain = true;
  for (const std::string_view word : words_of(key, "_")) {
    const std::string text(word);
    if (const auto named = compute_roof(text, 0).precision;
        named && (named != Precision::any || word == "any")) {
      precision = named;
    } else if (const auto at = bandwidth_roof(text, 0).level) {
      level = at;
    } else if (word.ends_with("flop") || word == "flops") {
      flops = scale_of(word);
    } else if (const auto size = bytes_in(word)) {
      bytes = bytes.value_or(1) * *size;
    } else if (const auto time = seconds_in(word)) {
      if (seconds && seconds != time) return std::nullopt;
      seconds = time;
    } else if (is_one_of(word, {"time", "runtime", "duration", "elapsed"})) {
      is_time = true;
    } else if (is_one_of(word, {"total", "wall", "in"})) {
      is_plain = false;
    } else {
      return std::nullopt;
    }
  }
  const bool is_flops = precision || flops;
  const bool is_bytes = level || bytes;
  if ((is_time || seconds) + is_flops + is_bytes != 1 || (is_bytes && !level)) return std::nullopt;
  if (is_flops)
    return Meaning{fmt::format("flops.{}", name_of(precision.value_or(Precision::any))),
                   flops.value_or(1), flops > 1, is_plain};
  if (level)
    return Meaning{fmt::format("bytes.{}", name_of(*level)), bytes.value_or(1), bytes > 1,
                   is_plain};
  return Meaning{"seconds", seconds.value_or(1), seconds.has_value(), is_plain};
}

// What a value of `figure` in `unit` is multiplied by. Nothing if the two do not go together.
std::optional<double> scale_for(const std::string& figure, std::string_view unit) {
  if (has(unit, "/")) return std::nullopt;
  if (figure.ends_with("seconds")) return seconds_in(unit);
  if (figure.starts_with("bytes.")) return bytes_in(unit);
  const std::string key = unit_key_of(unit);
  if (figure.starts_with("flops.") && (key.ends_with("flop") || key == "flops"))
    return scale_of(unit);
  return is_one_of(key, {"", "count", "inst", "cycle", "cycles", "j", "joules"})
             ? std::optional(1.0)
             : std::nullopt;
}

std::optional<Header> header_of(std::string_view line) {
  std::optional<Header> header = Header::of(line, {"kernel", "kernel_name"});
  if (!header || (header->has({"counter"}) && header->has({"value"}))) return header;
  for (Column column = 0; column < header->size(); ++column) {
    if (meaning_of(header->name(column))) return header;
  }
  return std::nullopt;
}

void set(Entry& entry, const Meaning& meaning, double value, const std::string& column) {
  if (meaning.figure != "calls") return entry.set(meaning.figure, meaning.scale * value, column);
  if (!std::isnan(value)) entry.calls = value;
}

class TableReader {
 public:
  TableReader(Input& input, const Header& header)
      : input_(input),
        header_(header),
        table_(input, header),
        kernel_(header.find({"kernel", "kernel_name"})),
        counter_(header.has({"value"}) ? header.find({"counter"}) : no_column),
        value_(counter_ == no_column ? no_column : header.find({"value"})),
        unit_(header.find({"time_unit", "unit", "units"})) {
    std::map<std::string, Column> taken;
    std::set<std::string> plain;
    for (Column column = 0; column < header.size(); ++column) {
      const auto meaning = meaning_of(header.name(column));
      if (meaning && meaning->is_plain) plain.insert(meaning->figure);
    }
    for (Column column = 0; column < header.size(); ++column) {
      if (column == kernel_ || column == counter_ || column == value_ ||
          (column == unit_ && counter_ != no_column) || header.name(column).empty())
        continue;
      auto meaning = counter_ == no_column ? meaning_of(header.name(column)) : std::nullopt;
      if (meaning && !meaning->is_plain && plain.contains(meaning->figure)) meaning.reset();
      if (!meaning) {
        parameters_.push_back(column);
      } else if (const auto [other, added] = taken.try_emplace(meaning->figure, column); added) {
        figures_.emplace_back(column, *meaning);
      } else {
        input.fail_here(
            fmt::format("the columns {} and {} both give {}", in_quotes(header.name(other->second)),
                        in_quotes(header.name(column)), meaning->figure),
            "remove or rename one");
      }
    }
    for (const Column column : parameters_) {
      const Heading heading = heading_of(header.name(column));
      const auto bare = meaning_of(heading.key);
      if (!bare || taken.contains(bare->figure) || counter_ != no_column) continue;
      reading_.warnings.push_back(
          {"unit-unknown", fmt::format("The column {} is a parameter, because its unit is not one "
                                       "of {} that Rafter knows.",
                                       in_quotes(header.name(column)), bare->figure)});
    }
  }

  Reading read() {
    while (table_.next()) {
      if (reading_.entries.empty() && take_units()) continue;
      if (is_note()) continue;
      if (table_[kernel_].empty()) input_.fail_here("the row has no kernel", "name it");
      counter_ == no_column ? add_row() : add_counter();
    }
    for (Entry& entry : reading_.entries) {
      if (counter_ != no_column) entry.derive_for_cpu();
      if (key_of(entry.name) == "total" && reading_.entries.size() > 1) {
        entry.name.clear();
        entry.parameters.clear();
      }
    }
    if (header_.has({"bytes"}) && reading_.entries.size() < 5) {
      reading_.warnings.push_back(
          {"level-unknown",
           "The column 'bytes' names no level, so it is a parameter. To plot it, call it bytes_L1, "
           "bytes_L2, bytes_L3, bytes_HBM or bytes_DRAM."});
    }
    return std::move(reading_);
  }

 private:
  // A row of units under the header.
  bool take_units() {
    const auto is_unit = [&](const auto& figure) {
      const std::string_view cell = table_[figure.first];
      return seconds_in(cell) || bytes_in(cell) || has(key_of(cell), "flop");
    };
    if (std::ranges::none_of(figures_, is_unit)) return false;
    for (auto& [column, meaning] : figures_) {
      if (!meaning.has_unit) meaning = with_unit(meaning, table_[column]);
    }
    return true;
  }

  Meaning with_unit(Meaning meaning, std::string_view unit) const {
    if (unit.empty() || unit == "-") return meaning;
    input_.check_encoding(unit);
    const std::optional<double> scale = scale_for(meaning.figure, unit);
    if (!scale) {
      input_.fail_here(
          fmt::format("{} is no unit of {} that Rafter knows", in_quotes(unit), meaning.figure),
          "give amounts and not rates or shares, in units such as s, ms, us, GFLOP and MB");
    }
    return {meaning.figure, *scale, true};
  }

  // A line of text that a spreadsheet has padded with empty cells.
  bool is_note() const {
    for (Column column = 1; column < header_.size(); ++column) {
      if (!table_[column].empty()) return false;
    }
    return has(table_[0], " ");
  }

  Entry identity() {
    std::string_view name = table_[kernel_];
    if (name.size() > 2 && name.starts_with('`') && name.ends_with('`'))
      name = name.substr(1, name.size() - 2);
    Entry entry{.name = std::string(name)};
    for (const Column column : parameters_) {
      if (table_[column].empty()) continue;
      const double number = table_.try_number(column).value_or(NAN);
      std::string key = header_.key(column).empty() ? header_.name(column) : header_.key(column);
      if (key == "time") key = unit_key_of(header_.name(column));
      entry.parameters[key] =
          std::isnan(number) ? std::string(table_[column]) : fmt::format("{}", number);
      if (key == "threads" && number >= 1 && number < 1e9) entry.threads = static_cast<int>(number);
    }
    return entry;
  }

  void add_row() {
    Entry& entry = reading_.add(input_, identity());
    for (const auto& [column, meaning] : figures_) {
      const std::string_view unit = split_quantity(table_[column]).unit;
      const bool has_unit = meaning.figure == "seconds"
                                ? seconds_in(unit).has_value()
                                : meaning.figure.starts_with("bytes.") && bytes_in(unit);
      const bool by_column = meaning.figure == "seconds" && !meaning.has_unit;
      set(entry,
          has_unit    ? Meaning{meaning.figure}
          : by_column ? with_unit(meaning, table_[unit_])
                      : meaning,
          has_unit ? table_.quantity(column) : table_.number(column), header_.name(column));
    }
    const auto seconds = entry.figures.find("seconds");
    if (entry.threads && seconds != entry.figures.end() &&
        !entry.figures.contains("thread_seconds")) {
      entry.set("thread_seconds", *entry.threads * seconds->second.value, "threads * seconds");
    }
  }

  // A counter that comes again starts another run.
  void add_counter() {
    Entry wanted = identity();
    const std::string name(table_[counter_]);
    const auto [found, added] = latest_.try_emplace({wanted.name, wanted.parameters}, 0);
    if (added || reading_.entries[found->second].counts.contains(name)) {
      found->second = reading_.entries.size();
      reading_.add(input_, std::move(wanted));
    }
    if (++counts_ > most_counts)
      input_.fail_here(fmt::format("the table has more than the limit of {} values", most_counts),
                       "split it");
    Entry& entry = reading_.entries[found->second];
    const double value = table_.number(value_);
    entry.counts[name] = value * scale_of(table_[unit_]);
    if (const auto meaning = meaning_of(name))
      set(entry, with_unit(*meaning, table_[unit_]), value, name);
  }

  Input& input_;
  const Header& header_;
  Table table_;
  Column kernel_, counter_, value_, unit_;
  std::vector<Column> parameters_;
  std::vector<std::pair<Column, Meaning>> figures_;
  std::map<std::pair<std::string, std::map<std::string, std::string>>, std::size_t> latest_;
  std::size_t counts_ = 0;
  Reading reading_;
};

Readings read_table(Input& input) {
  Readings readings;
  while (input.next()) {
    if (const auto header = header_of(input.line()))
      readings.push_back(TableReader(input, *header).read());
  }
  return readings;
}

Sign sign_of_table(std::string_view line, std::string_view key) {
  return has(key, "kernel") && header_of(line) ? Sign::weak : Sign::none;
}

}  // namespace

const Format table_format{"table", sign_of_table, read_table};

}  // namespace rafter::import
