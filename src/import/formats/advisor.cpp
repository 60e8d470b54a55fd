// Intel Advisor's survey and roofs, as CSV.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "import/formats/formats.h"
#include "import/text/table.h"
#include "model/names.h"

namespace rafter::import {
namespace {

constexpr std::string_view name_key = "function_call_sites_and_loops";

const char* precision_of(std::string_view types) {
  const bool doubles = has(types, "Float64");
  return doubles == has(types, "Float32") ? "flops.any" : doubles ? "flops.fp64" : "flops.fp32";
}

Entry entry_of(const Table& table, std::string_view name) {
  const Header& header = table.header();
  Entry entry{.machine = {DeviceKind::cpu}};
  if (name.starts_with("[loop") && name.ends_with(']')) {
    name = name.substr(1, name.size() - 2);
    entry.kind = KernelKind::loop;
  }
  entry.name = name;
  const auto set = [&](const std::string& figure, Keys keys, double scale) {
    const Column column = header.find(keys);
    const bool has_unit = !split_quantity(table[column]).unit.empty();
    if (column != no_column)
      entry.set(figure, (has_unit ? 1 : scale) * table.quantity(column), header.name(column));
  };
  set("seconds", {"self_elapsed_time", "elapsed_time"}, 1);
  set("thread_seconds", {"self_time"}, 1);
  set(precision_of(table[header.find({"data_types"})]), {"self_gflop", "gflop"}, 1e9);
  set("bytes.L1", {"self_memory_gb", "self_l1_gb", "l1_gb"}, 1e9);
  set("bytes.L2", {"self_l2_gb", "l2_gb"}, 1e9);
  set("bytes.L3", {"self_l3_gb", "l3_gb"}, 1e9);
  set("bytes.DRAM", {"self_dram_gb", "dram_gb"}, 1e9);
  // Code that no sample hit has "0s", though it did work.
  std::erase_if(entry.figures, [](const auto& figure) {
    return has(figure.first, "seconds") && figure.second.value == 0;
  });

  const std::string_view place = table[header.find({"source_location"})];
  if (const std::size_t colon = place.rfind(':'); colon != place.npos) {
    const Numeral line = read_numeral(place.substr(colon + 1));
    if (line.value > 0 && line.value < 1e9) {
      entry.file = place.substr(0, colon);
      entry.line = static_cast<int>(line.value);
    }
  }
  if (const std::string_view module = table[header.find({"module"})]; !module.empty())
    entry.module = module;
  // A parent row lists those of its children.
  const Column calls = header.find({"trip_counts_call_count", "call_count"});
  if (all_digits(table[calls])) entry.calls = table.number(calls);
  return entry;
}

// A vectorised loop is a row without counts, and under it a row for each version of its body, peel
// and remainder. Those are the kernels.
Reading read_survey(Input& input, const Header& header) {
  constexpr std::string_view child_mark = "[child]-";
  Reading reading{.adds_up = false};
  std::optional<Entry> parent;
  const auto keep = [&](Entry entry) {
    if (!entry.figures.empty()) reading.add(input, std::move(entry));
  };
  const Column id = header.find({"id"});
  Table table(input, header);
  while (table.next()) {
    std::string_view name = table[header.find({name_key})];
    if (name.empty()) continue;
    if (!name.starts_with(child_mark)) {
      if (parent) keep(std::move(*parent));
      parent = entry_of(table, name);
      continue;
    }
    parent.reset();
    Entry child = entry_of(table, name.substr(child_mark.size()));
    child.parameters["part"] = table[header.find({"type"})];
    if (!table[id].empty()) child.parameters["id"] = table[id];
    keep(std::move(child));
  }
  if (parent) keep(std::move(*parent));
  return reading;
}

struct RoofRow {
  std::string_view name;
  std::string_view value;
  std::string kind;
};

// The header's names differ between releases, so a row's cells are told by what they hold.
std::optional<RoofRow> roof_in(std::string_view line, Cells& cells) {
  for (const char separator : {';', '\t', ','}) {
    if (!cells.split(line, separator) || cells.size() > 6) continue;
    RoofRow row;
    for (Column column = 0; column < cells.size(); ++column) {
      const std::string key = key_of(cells[column]);
      if (key == "memory" || key == "compute") {
        row.kind = key;
      } else if (read_numeral(cells[column]).kind == Numeral::Kind::number) {
        row.value = cells[column];
      } else if (has(key, "bandwidth") || has(key, "peak")) {
        row.name = cells[column];
      }
    }
    if (!row.kind.empty() && !row.value.empty() && !row.name.empty()) return row;
  }
  return std::nullopt;
}

// The file does not say how many threads its roofs are for, but a compute roof grows with them.
void count_threads(Device& device) {
  for (const Roof& one : device.roofs) {
    const auto all = std::ranges::find_if(
        device.roofs, [&](const Roof& roof) { return roof.threads == 0 && roof.name == one.name; });
    if (one.threads != 1 || one.kind != RoofKind::compute || all == device.roofs.end()) continue;
    device.allowed_cpus =
        static_cast<int>(std::clamp(std::round(all->value / one.value), 1.0, 1e6));
    for (Roof& roof : device.roofs) {
      if (roof.threads == 0) roof.threads = device.allowed_cpus;
    }
    return;
  }
}

Readings read_advisor(Input& input) {
  constexpr std::size_t most_roofs = 1000;
  Readings readings;
  Device device{.allowed_cpus = 0};
  for (Cells cells; input.next();) {
    const std::string key = key_of(input.line());
    if (const auto header =
            has(key, name_key) ? Header::of(input.line(), {name_key}) : std::nullopt) {
      readings.push_back(read_survey(input, *header));
    } else if (const auto row = roof_in(input.line(), cells)) {
      const double value = input.number(row->value, row->name);
      const bool alone = has(key, "single_threaded");
      const std::string name(
          trimmed(row->name.substr(0, alone ? row->name.rfind('(') : row->name.size())));
      if (!(value > 0) || has(key, "single_node") || device.roofs.size() == most_roofs) continue;
      device.roofs.push_back(row->kind == "memory" ? bandwidth_roof(name, value)
                                                   : compute_roof(name, value));
      device.roofs.back().threads = alone ? 1 : 0;
    } else if (!device.roofs.empty() && !input.line_is_ended() && !trimmed(input.line()).empty()) {
      input.fail_truncated("its last roof is not whole");
    }
  }
  count_threads(device);
  if (!device.roofs.empty()) readings.push_back({.devices = {{{DeviceKind::cpu}, device}}});
  return readings;
}

Sign sign_of_advisor(std::string_view line, std::string_view key) {
  if (has(key, name_key) || key.starts_with("survey_data_version")) return Sign::strong;
  if (!has(key, "bandwidth") && !has(key, "peak")) return Sign::none;
  Cells cells;
  return strong_if(roof_in(line, cells).has_value());
}

}  // namespace

const Format advisor_format{"advisor", sign_of_advisor, read_advisor};

}  // namespace rafter::import
