// likwid-perfctr's text and CSV: one block of tables for each group, or for each region and group.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "import/formats/formats.h"
#include "import/text/cells.h"

namespace rafter::import {
namespace {

using Row = std::vector<std::string>;

// "L3|MEM evict" is one cell: a bar that parts two has a space before it.
Row text_cells(std::string_view line) {
  Row cells;
  for (std::size_t start = 1, end = 0; (end = line.find(" |", start)) != line.npos;
       start = end + 2) {
    cells.emplace_back(trimmed(line.substr(start, end - start)));
  }
  return cells;
}

// The highest value that an event had on any one counter.
struct Peak {
  double value = 0;
  std::string counter;
};

struct Block {
  std::string region;
  std::string group;
  std::string processor;
  int run = 0;
  std::uint64_t first_line = 0;
  bool is_gpu = false;
  bool has_metrics = false;
  int threads = 0;
  std::vector<double> runtimes;  // of each thread
  double calls = NAN;
  counters::Counts events;
  std::map<std::string, Peak> peaks;
  counters::Counts summed;  // from the STAT table, which counts only if there is no other
  std::map<std::string, std::vector<double>> rates;
};

// A socket's events stand under one of its threads, and a channel that is not there has "-".
void add_known(double& sum, double value) {
  if (!std::isnan(value)) sum = std::isnan(sum) ? value : sum + value;
}

// The channels of HBM have the events of DRAM's, and only their counters tell them apart.
std::string event_in(const Row& row) {
  return (row[1].starts_with("HBM") ? "HBM_" : "") + row[0].substr(0, row[0].rfind(" STAT"));
}

class Parser {
 public:
  explicit Parser(Input& input) : input_(input) {}

  std::vector<Block> read() {
    while (input_.next()) {
      const std::string_view line = trimmed(input_.line());
      if (line.starts_with("+-")) {
        rules_ = rules_ % 3 + 1;
        if (rules_ == 3) table_ = Kind::none;
      } else if (line.starts_with('|') && !blocks_.empty()) {
        if (!line.ends_with(" |")) input_.fail_truncated("a row is not closed");
        add_row(text_cells(line));
      } else if (!read_heading(line) && separator_ != 0 && cells_.split(line, separator_)) {
        read_csv_row();
      }
    }
    check_whole();
    return std::move(blocks_);
  }
  const std::vector<std::string>& cut_blocks() const { return cut_blocks_; }

 private:
  enum class Kind { none, info, events, event_sums, metrics, metric_sums };

  bool read_heading(std::string_view line) {
    const std::string key = key_of(line.substr(0, 12));
    if (key.starts_with("cpu_name")) {
      const std::vector<std::string_view> parts =
          words_of(line.substr(std::min(line.find(':'), line.size() - 1) + 1), "\t,;\"");
      processor_ = parts.empty() ? "" : trimmed(parts[0]);
      // A CSV file repeats it for each region.
      if (!after_struct_) ++run_;
    }
    // Arm's chips have their model only here.
    for (const char* model : {"A64FX", "Neoverse V1"}) {
      if (key.starts_with("cpu_type") && has(line, model) && !has(processor_, model))
        processor_ += fmt::format("{}{}", processor_.empty() ? "" : ", ", model);
    }
    after_struct_ = key.starts_with("struct");
    if (key.starts_with("table_") && line.find_first_of(",;\t") < 8) {
      separator_ = line[line.find_first_of(",;\t")];
      cells_.split(line, separator_);
      const bool marked = key_of(cells_[1]).starts_with("region");
      const std::string title = key_of(cells_[marked ? 2 : 1]);
      check_rows();
      if (title.ends_with("raw")) {
        begin(marked ? trimmed(cells_[1].substr(6)) : "", cells_[marked ? 3 : 2]);
      }
      rows_left_ = read_numeral(cells_[marked ? 4 : 3]).value;
      table_ = Kind::none;
      return true;
    }
    const std::size_t group = line.starts_with("Region ") ? line.rfind(", Group ") : 0;
    const std::size_t colon = line.find(": ", group);
    if ((group == 0 && !line.starts_with("Group ")) || group == line.npos || colon == line.npos ||
        !is_digit(line[colon - 1])) {
      return key.starts_with("cpu_name") || key.starts_with("cpu_type") ||
             key.starts_with("cpu_clock_") || after_struct_;
    }
    begin(line.substr(0, group).substr(group == 0 ? 0 : std::min<std::size_t>(7, group)),
          line.substr(colon + 2));
    separator_ = 0;
    return true;
  }

  void read_csv_row() {
    Row row;
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) row.emplace_back(cells_[cell]);
    while (!row.empty() && row.back().empty()) row.pop_back();
    const std::string key = row.empty() ? "" : key_of(row[0]);
    const bool is_header = key == "event" || key == "metric" || key == "region_info";
    if (row.empty() || blocks_.empty() || (!is_header && table_ != Kind::info && rows_left_ <= 0))
      return;
    if (!is_header && table_ != Kind::info) --rows_left_;
    add_row(row);
  }

  void check_rows() const {
    if (separator_ != 0 && rows_left_ > 0) input_.fail_truncated("a table lacks some of its rows");
  }

  bool last_is_cut() const {
    if (blocks_.empty()) return false;
    const Block& block = blocks_.back();
    return rules_ % 3 != 0 ||
           (block.events.empty() && block.summed.empty() && block.rates.empty()) ||
           (!block.has_metrics && block.runtimes.empty());
  }

  void check_whole() const {
    check_rows();
    if (!last_is_cut()) return;
    input_.fail_truncated(
        fmt::format("the tables of group {} are not whole", in_quotes(blocks_.back().group)));
  }

  void begin(std::string_view region, std::string_view group) {
    check_rows();
    if (last_is_cut()) {
      cut_blocks_.push_back(std::to_string(blocks_.back().first_line));
      blocks_.pop_back();
    }
    if (blocks_.size() == most_kernels)
      input_.fail_here("the file has too many regions", "split it");
    blocks_.push_back(
        {std::string(region), std::string(trimmed(group)), processor_, run_, input_.line_number()});
    table_ = Kind::none;
    rules_ = 0;
  }

  void add_header(const Row& row, const std::string& key) {
    Block& block = blocks_.back();
    first_ = key == "event" ? 2 : 1;
    header_ = row;
    const bool sums = row.size() > first_ && key_of(row[first_]) == "sum";
    table_ = key == "region_info" ? Kind::info
             : key == "event"     ? (sums ? Kind::event_sums : Kind::events)
                                  : (sums ? Kind::metric_sums : Kind::metrics);
    block.has_metrics = block.has_metrics || key == "metric";
    if (sums || row.size() <= first_) return;
    block.threads = static_cast<int>(row.size() - first_);
    block.is_gpu = key_of(row[first_]).starts_with("gpu");
  }

  void add_row(const Row& row) {
    if (row.empty()) return;
    const std::string key = key_of(row[0]);
    if (key == "event" || key == "metric" || key == "region_info") return add_header(row, key);
    if (table_ == Kind::none) return;
    if (row.size() < header_.size() || row.size() <= first_)
      input_.fail_truncated("a row lacks cells");
    std::vector<double> values;
    for (std::size_t cell = first_; cell < header_.size(); ++cell) {
      values.push_back(input_.try_number(row[cell], header_[cell]).value_or(NAN));
      if (table_ == Kind::events) input_.number(row[cell], header_[cell]);
    }
    if (values.empty()) return;
    Block& block = blocks_.back();
    if (key.starts_with("rdtsc_runtime") || key.starts_with("runtime_rdtsc")) {
      // The STAT row's sum is threads times seconds; its maximum is the third value.
      if (table_ == Kind::metric_sums)
        values = {values.at(std::min<std::size_t>(2, values.size() - 1))};
      if (block.runtimes.empty() && table_ != Kind::event_sums) block.runtimes = values;
    } else if (key == "call_count") {
      for (const double calls : values) block.calls = std::fmax(block.calls, calls);
    } else if (table_ == Kind::events) {
      const std::string event = event_in(row);
      double& sum = block.events.try_emplace(event, NAN).first->second;
      Peak& peak = block.peaks[event];
      for (const double value : values) {
        add_known(sum, value);
        if (value > peak.value) peak = {value, row[1]};
      }
    } else if (table_ == Kind::event_sums) {
      add_known(block.summed.try_emplace(event_in(row), NAN).first->second, values[0]);
    } else if (table_ == Kind::metrics) {
      block.rates[key] = values;
    }
  }

  Input& input_;
  Cells cells_;
  char separator_ = 0;  // in CSV
  double rows_left_ = 0;
  bool after_struct_ = false;
  int rules_ = 0;  // a text table has three
  Kind table_ = Kind::none;
  Row header_;
  std::size_t first_ = 1;  // the first column of values
  std::string processor_;
  int run_ = 0;
  std::vector<Block> blocks_;
  std::vector<std::string> cut_blocks_;  // their first lines
};

// A rate's key, with what only the name of its group says of it.
std::string metric_in(const std::string& group, const std::string& key) {
  if (key.starts_with("mflop") && (group.ends_with("_dp") || group.ends_with("_sp")))
    return fmt::format("{}_{}", group.substr(group.size() - 2), key);
  return group.starts_with("hbm") && key.starts_with("memory_") ? "hbm" + key.substr(6) : key;
}

// For events that the formulas do not know, LIKWID's own rates still give the amounts.
counters::Counts amounts_from_rates(const Block& block) {
  counters::Counts amounts;
  for (const auto& [printed, rates] : block.rates) {
    const std::string key = metric_in(key_of(block.group), printed);
    for (const std::string_view unit : {"_mflop_s", "_mflops_s", "_mbytes_s", "_mbyte_s"}) {
      const std::size_t at = key.find(unit);
      if (at == key.npos || rates.size() != block.runtimes.size()) continue;
      const std::string name = "likwid." + std::string(key).erase(at, unit.size());
      if (!counters::Formulas::named("cpu").counter(name)) continue;
      double& amount = amounts[name] = NAN;
      for (std::size_t thread = 0; thread < rates.size(); ++thread) {
        add_known(amount, 1e6 * rates[thread] * block.runtimes[thread]);
      }
    }
  }
  return amounts;
}

double longest(const Block& block) {
  return std::accumulate(block.runtimes.begin(), block.runtimes.end(), double{NAN},
                         [](double most, double each) { return std::fmax(most, each); });
}

// Makes an event unknown if one of its counters ran faster than any can, and with it the rates that
// LIKWID may have made of it. Returns those counters.
std::vector<std::string> drop_wild_events(Block& block) {
  std::vector<std::string> wild;
  for (const auto& [event, peak] : block.peaks) {
    const bool is_channel = peak.counter.starts_with("MBOX") || peak.counter.starts_with("HBM") ||
                            peak.counter.starts_with("UMC") || peak.counter.starts_with("DFC");
    const double highest = (is_channel ? 2e10 : 5e12) * longest(block);
    if (block.is_gpu || peak.value < 0x1p32 || !(peak.value > highest)) continue;
    wild.push_back(fmt::format("{} on {} ({:.3g})", event, peak.counter, peak.value));
    block.events[event] = NAN;
    std::erase_if(block.rates, [&](auto& rate) { return !is_channel || has(rate.first, "byte"); });
  }
  return wild;
}

// Some groups do not measure what the same events do on other chips.
void mend_levels(Entry& entry) {
  const auto is_from = [&](const char* figure, const char* counter) {
    return entry.figures.contains(figure) && has(entry.figures[figure].formula, counter);
  };
  // Arm's smaller cores have no L3, so what misses L2 goes to memory.
  if (is_from("bytes.L3", "l2d_cache_refill") && is_from("bytes.DRAM", "likwid.memory_bandwidth"))
    entry.figures.erase("bytes.L3");
  if (entry.counts.contains("MEM_ACCESS_RD") && is_from("bytes.DRAM", "likwid.memory_bandwidth"))
    entry.figures.erase("bytes.DRAM");
}

Entry entry_of_block(const Block& block) {
  Entry entry{.name = block.region,
              .kind = KernelKind::region,
              .machine = block.is_gpu ? Machine{DeviceKind::gpu}
                                      : Machine{DeviceKind::cpu, block.processor},
              .counts = block.events.empty() ? block.summed : block.events};
  if (!std::isnan(block.calls)) entry.calls = block.calls;
  entry.set("seconds", longest(block), "the longest thread's runtime");
  if (block.is_gpu) {
    entry.derive("nvidia");
    return entry;
  }
  if (block.threads > 0) entry.threads = block.threads;
  if (std::ssize(block.runtimes) == block.threads && block.threads > 0) {
    entry.set("thread_seconds", std::accumulate(block.runtimes.begin(), block.runtimes.end(), 0.0),
              "the sum of the threads' runtimes");
  }
  if (has(block.processor, "Neoverse V1")) entry.counts["sve_granules"] = 2;
  entry.derive_for_cpu();
  const bool has_flops = std::ranges::any_of(
      entry.figures, [](const auto& figure) { return figure.first.starts_with("flops."); });
  for (const auto& [name, amount] : amounts_from_rates(block)) {
    const bool is_flops = name.starts_with("likwid.dp") || name.starts_with("likwid.sp");
    if (!is_flops || !has_flops) entry.counts[name] = amount;
  }
  std::erase_if(entry.figures, [](const auto& figure) { return !figure.second.counters.empty(); });
  entry.derive_for_cpu();
  mend_levels(entry);
  // The event has no precision, but whoever chose the group knew it.
  const std::string group = key_of(block.group);
  for (const auto& [suffix, name] :
       {std::pair("_dp", "flops.fp64"), {"_sp", "flops.fp32"}, {"_hp", "flops.fp16"}}) {
    if (!entry.figures.contains("flops.any") || !group.ends_with(suffix)) continue;
    auto figure = entry.figures.extract("flops.any");
    figure.key() = name;
    entry.figures.insert(std::move(figure));
  }
  return entry;
}

// A reading for each group, so that groups join as files do. The groups of one run take turns,
// though, and are of the same work only if their times agree.
Readings read_likwid(Input& input) {
  Parser parser(input);
  std::vector<Block> blocks = parser.read();
  std::vector<std::string> wild;
  for (Block& block : blocks) std::ranges::move(drop_wild_events(block), std::back_inserter(wild));
  std::map<std::pair<int, std::string>, std::vector<const Block*>> turns;
  for (const Block& block : blocks) turns[{block.run, block.region}].push_back(&block);
  Readings readings;
  std::map<std::string, std::size_t> by_group;
  for (const Block& block : blocks) {
    const auto [found, added] = by_group.try_emplace(block.group, readings.size());
    if (added) readings.push_back({.adds_up = false});
    Reading& reading = readings[found->second];
    Entry& entry = reading.add(input, entry_of_block(block));
    const std::vector<const Block*>& all = turns[{block.run, block.region}];
    const bool differ =
        std::any_of(all.begin(), all.begin() + std::min<std::ptrdiff_t>(std::ssize(all), 64),
                    [&](const Block* other) {
                      return other->group != block.group &&
                             std::abs(std::log(longest(*other) / longest(block))) > 0.1;
                    });
    if (!differ) continue;
    entry.parameters["group"] = block.group;
    reading.warnings.push_back(
        {"groups-took-turns",
         "The groups of one run took turns and saw different stretches of the program, so each has "
         "its own row, and a total is that of one group. Measure each group in a run of its own."});
  }
  if (!parser.cut_blocks().empty())
    readings[0].warnings.push_back(cut_blocks_warning(input, parser.cut_blocks()));
  if (!wild.empty()) {
    readings[0].warnings.push_back(
        {"absurd-figure", fmt::format("No counter runs as fast as {}. It may have wrapped, so the "
                                      "figures that need it are unknown. Measure again.",
                                      listed(wild))});
  }
  return readings;
}

Sign sign_of_likwid(std::string_view line, std::string_view key) {
  return strong_if(key.starts_with("cpu_type_") || key.starts_with("struct_info_") ||
                   (key.starts_with("table_") && has(key, "_raw_")) ||
                   (key.starts_with("event_counter_") && has(line, "|")));
}

}  // namespace

const Format likwid_format{"likwid", sign_of_likwid, read_likwid};

}  // namespace rafter::import
