// nvprof's metrics, events, summary and trace, as CSV and as text.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/text.h"
#include "import/formats/formats.h"
#include "import/text/table.h"

namespace rafter::import {
namespace {

using Fields = std::vector<std::string_view>;

// "Tesla V100 (0)" and "kernel(int) [117]" without their numbers.
std::string without_number(std::string_view text, std::string_view opening) {
  const std::size_t at = text.rfind(opening);
  const bool has_one = at != text.npos && at + 3 < text.size() &&
                       all_digits(text.substr(at + 2, text.size() - at - 3));
  return std::string(has_one ? text.substr(0, at) : text);
}

std::string_view from_word(std::string_view line, std::string_view word) {
  return trimmed(line.substr(word.data() - line.data()));
}

bool is_transfer(std::string_view name) {
  return name.starts_with("[CUDA ") || name.starts_with("[Unified ");
}

// A summary or a trace and the metrics are different runs, even in one file.
class NvprofKernels {
 public:
  explicit NvprofKernels(Input& input) : input_(input) {}

  void add_metric(std::string_view device, std::string_view kernel, double launches,
                  std::string_view metric, std::string_view mean, std::string_view least) {
    const std::size_t index = entry_of(device, kernel);
    if (index != last_entry_) {
      previous_ = std::exchange(current_, {});
      last_entry_ = index;
    }
    current_.emplace_back(metric);
    Entry& entry = reading_.entries[index];
    if (std::isnan(launches)) input_.fail_truncated("a row has no count of invocations");
    entry.calls = launches;
    const Quantity parts = split_quantity(mean);
    const std::string key = key_of(metric);
    const bool is_needed = formulas_.counter(metric).has_value();
    const double value = is_needed ? input_.number(parts.number, "Avg")
                                   : input_.try_number(parts.number, "Avg").value_or(NAN);
    const Quantity lowest = split_quantity(least);
    if (!input_.line_is_ended() &&
        (mean.empty() || (parts.unit == lowest.unit &&
                          value < input_.try_number(lowest.number, "Min").value_or(0)))) {
      input_.fail_truncated("its last mean is below the minimum");
    }
    const bool is_ratio = !parts.unit.empty() || has(key, "_per_") || has(key, "ipc") ||
                          has(key, "occupancy") || has(key, "overhead") || has(key, "efficiency") ||
                          has(key, "utilization") || has(key, "throughput") || has(key, "_rate");
    entry.counts.try_emplace(std::string(metric),
                             value * (is_ratio ? scale_of(parts.unit) : launches));
  }

  void add_time(std::string_view device, std::string_view kernel, Launches launches,
                const char* column) {
    Entry& entry = reading_.entries[entry_of(device, kernel)];
    entry.calls = entry.calls.value_or(0) + (std::isnan(launches.count) ? 0 : launches.count);
    counters::Figure& seconds = entry.figures["seconds"];
    seconds.value += *launches.seconds;
    seconds.formula = column;
    if (std::isnan(*launches.seconds)) launches.seconds.reset();
    add_launches(entry.launches, launches);
  }

  void finish(Readings& readings, const std::string& command) {
    if (current_.size() < previous_.size() &&
        std::equal(current_.begin(), current_.end(), previous_.begin())) {
      input_.fail_truncated("its last kernel has only the first of its metrics");
    }
    for (Entry& entry : reading_.entries) {
      std::erase_if(entry.figures, [](auto& figure) { return std::isnan(figure.second.value); });
      if (entry.calls == 0) entry.calls.reset();
      entry.derive("nvprof");
    }
    reading_.command = command;
    if (!reading_.entries.empty()) readings.push_back(std::move(reading_));
  }

 private:
  std::size_t entry_of(std::string_view device, std::string_view kernel) {
    const std::string name = without_number(kernel, " [");
    const auto [found, added] =
        entries_.try_emplace(fmt::format("{}\n{}", device, name), reading_.entries.size());
    if (added) {
      reading_.add(input_, {.name = name,
                            .kind = KernelKind::gpu,
                            .machine = {DeviceKind::gpu, without_number(device, " (")}});
    }
    return found->second;
  }

  Input& input_;
  const counters::Formulas& formulas_ = counters::Formulas::named("nvprof");
  Reading reading_;
  std::unordered_map<std::string, std::size_t> entries_;
  std::size_t last_entry_ = -1;
  std::vector<std::string> current_;  // the metrics of the last kernel, and of the one before
  std::vector<std::string> previous_;
};

bool is_message(std::string_view line) {
  return line.starts_with("==") && line.size() > 2 && (is_digit(line[2]) || line[2] == '=');
}

enum class Layout { none, metrics, summary, trace };

// From key_of() a header, in text or CSV, with its columns in any order.
Layout layout_of(std::string_view key) {
  if (has(key, "invocations") && has(key, "avg") &&
      (has(key, "metric_name") || has(key, "event_name"))) {
    return Layout::metrics;
  }
  // Nsight Systems has these words too, but units among them.
  if (has(key, "total_time") || has(key, "avg_ns")) return Layout::none;
  if (has(key, "calls") && has(key, "avg") && has(key, "time") && has(key, "name") &&
      has(key, "min") && has(key, "max")) {
    return Layout::summary;
  }
  return has(key, "duration") && has(key, "start") &&
                 has(key, "ssmem") + has(key, "static_smem") > 0
             ? Layout::trace
             : Layout::none;
}

bool ends_table(std::string_view line) {
  return is_message(line) || (line.size() < 400 && layout_of(key_of(line)) != Layout::none);
}

void read_csv(Input& input, const Header& header, Layout layout, NvprofKernels& kernels) {
  Table table(input, header);
  const auto at = [&](Keys keys) { return header.find(keys); };
  const Column device = at({"device"});
  const Column name = at({"kernel", "name"});
  // "Time(%)" and "Time" have one key.
  Column time = at({"duration"});
  for (Column column = 0; column < header.size(); ++column) {
    if (header.key(column) == "time" && !has(header.name(column), "%")) time = column;
  }
  const auto shape = [&](std::string_view x, std::string_view y, std::string_view z) {
    return layout != Layout::trace ? ""
                                   : fmt::format("{:.0f}x{:.0f}x{:.0f}", table.number(at({x})),
                                                 table.number(at({y})), table.number(at({z})));
  };
  std::optional<std::string> unit;
  while (table.next(ends_table)) {
    if (layout == Layout::metrics) {
      kernels.add_metric(table[device], table[name], table.number(at({"invocations"})),
                         table[at({"metric_name", "event_name"})], table[at({"avg"})],
                         table[at({"min"})]);
    } else if (table[name].empty()) {
      if (!unit) unit = table[time];
    } else if (!is_transfer(table[name]) && key_of(table[at({"type"})]) != "api_calls") {
      if (!seconds_in(unit.value_or("")) && split_quantity(table[time]).unit.empty()) {
        input.fail_here("the row of units under the header is missing", "keep it in the file");
      }
      kernels.add_time(table[device], table[name],
                       {shape("grid_x", "grid_y", "grid_z"), shape("block_x", "block_y", "block_z"),
                        layout == Layout::trace ? 1 : table.number(at({"calls"})),
                        table.quantity(time, unit.value_or(""))},
                       layout == Layout::trace ? "Duration" : "Time");
    }
  }
}

// Invocations, name, the description of a metric, Min, Max, Avg, and the Total of an event.
void read_text_metrics(Input& input, bool has_total, NvprofKernels& kernels) {
  std::string device;
  std::string kernel;
  bool has_rows = true;
  while (input.next()) {
    const std::string_view line = trimmed(input.line());
    if (ends_table(line)) return input.again();
    Fields words = words_of(line);
    if (line.starts_with("Device \"")) {
      device = words_of(line, "\"").back();
    } else if (line.starts_with("Kernel: ")) {
      kernel = line.substr(8);
      has_rows = false;
    } else if (!kernel.empty() && !words.empty() && all_digits(words[0])) {
      if (has_total) words.pop_back();
      if (words.size() >= 2 && words.back().ends_with(')')) continue;  // a level: "Low (1)"
      const auto is_value = [](std::string_view word) {
        return is_digit(word[0]) || word[0] == '<';
      };
      if (words.size() < 5 || !std::all_of(words.end() - 3, words.end(), is_value)) {
        if (!input.line_is_ended()) input.fail_truncated("its last row lacks values");
        continue;
      }
      kernels.add_metric(device, kernel, input.number(words[0], "Invocations"), words[1],
                         words.back(), words[words.size() - 3]);
      has_rows = true;
    }
  }
  if (!has_rows) input.fail_truncated("its last kernel has no metrics");
}

// A type on the first row of its group; Time(%), Time, Calls, Avg, Min, Max and Name.
void read_text_times(Input& input, NvprofKernels& kernels) {
  bool on_device = true;
  while (input.next()) {
    const std::string_view line = input.line();
    if (ends_table(line)) return input.again();
    const Fields words = words_of(line);
    const auto share = std::ranges::find_if(words, [](auto word) { return word.ends_with('%'); });
    if (share == words.end() || share - words.begin() > 2) continue;
    if (share != words.begin()) on_device = words[0] == "GPU";
    if (words.end() - share < 7) {
      if (!input.line_is_ended()) input.fail_truncated("its last row has no name");
      continue;
    }
    const std::string_view name = from_word(line, share[6]);
    if (!on_device || is_transfer(name)) continue;
    kernels.add_time("", name,
                     {"", "", input.number(share[2], "Calls"), input.quantity(share[1], "Time")},
                     "Time");
  }
}

// Start, Duration, (grid), (block), sizes, "Device (0)", Context, Stream and Name.
void read_text_trace(Input& input, NvprofKernels& kernels) {
  while (input.next()) {
    const std::string_view line = input.line();
    if (ends_table(line)) return input.again();
    const Fields words = words_of(line);
    if (words.size() < 3 || !is_digit(words[0][0]) || !words[2].starts_with('(')) continue;
    // The device's name is cut to its column, and may have lost its number.
    std::size_t context = 12;
    while (context + 2 < words.size() &&
           !(all_digits(words[context]) && all_digits(words[context + 1]) &&
             !all_digits(words[context + 2]))) {
      ++context;
    }
    if (context + 2 >= words.size()) input.fail_truncated("a row has no name");
    const auto shape = [&](std::size_t first) {
      return shape_of(fmt::format("{} {} {}", words[first], words[first + 1], words[first + 2]));
    };
    kernels.add_time("", from_word(line, words[context + 2]),
                     {shape(2), shape(5), 1, input.quantity(words[1], "Duration")}, "Duration");
  }
}

Readings read_nvprof(Input& input) {
  Readings readings;
  std::optional<NvprofKernels> kernels(std::in_place, input);
  Layout last = Layout::none;
  std::string command;
  bool of_calls = false;
  while (input.next()) {
    const std::string_view line = input.line();
    const std::string key = key_of(line);
    const Layout layout = layout_of(key);
    constexpr std::string_view application = "Profiling application: ";
    const std::size_t at = is_message(line) ? line.find(application) : line.npos;
    if (at != line.npos || (layout != Layout::none && layout != last)) {
      kernels->finish(readings, command);
      kernels.emplace(input);
    }
    if (at != line.npos) command = trimmed(line.substr(at + application.size()));
    // Before CUDA 9, API calls had a table of their own.
    if (is_message(line))
      of_calls = key.ends_with("api_calls") || has(key, "nvtx") || has(key, "range");
    if (layout == Layout::none || of_calls) continue;
    last = layout;
    if (const auto header = Header::of(line, {"kernel", "name"})) {
      read_csv(input, *header, layout, *kernels);
    } else if (layout == Layout::metrics) {
      read_text_metrics(input, key.ends_with("total"), *kernels);
    } else {
      (layout == Layout::summary ? read_text_times : read_text_trace)(input, *kernels);
    }
  }
  kernels->finish(readings, command);
  return readings;
}

Sign sign_of_nvprof(std::string_view line, std::string_view key) {
  if (is_message(line) && has(line, "NVPROF is profiling")) return Sign::strong;
  const Layout layout = layout_of(key);
  return strong_if(layout != Layout::none && (layout != Layout::summary || has(line, "(%)")));
}

}  // namespace

const Format nvprof_format{"nvprof", sign_of_nvprof, read_nvprof};

}  // namespace rafter::import
