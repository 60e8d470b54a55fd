// The CSV files of rocprof, rocprofv3 and rocprofiler-compute: counters, sysinfo and roofline.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "import/formats/dispatches.h"
#include "import/formats/formats.h"
#include "import/text/table.h"

namespace rafter::import {
namespace {

std::optional<Header> rocprof_header(std::string_view line, std::string_view key) {
  if (has(key, "kernelname") || has(key, "kernel_name")) {
    auto header = Header::of(line, {"kernelname", "kernel_name"});
    if (header && header->has({"dispatch_id", "gpu_id", "agent_id", "grd", "counter_name"}))
      return header;
  }
  if (has(key, "hbmbw") || has(key, "gpu_arch")) return Header::of(line, {"hbmbw", "gpu_arch"});
  return std::nullopt;
}

// "SQ_WAVES" and "FETCH_SIZE", but not "Wave_Size_1", or one channel's "TCC_HIT[3]".
bool is_counter(const Header& header, Column column) {
  const std::string& key = header.key(column);
  if (has(header.name(column), "[")) return false;
  return counters::Formulas::named("amd").counter(key) ||
         std::ranges::any_of(
             Keys{"sq_", "sqc_", "tcc_", "tcp_", "ta_", "td_", "spi_", "cpc_", "cpf_", "grbm_"},
             [&](std::string_view unit) { return key.starts_with(unit); });
}

bool starts_statistics(std::string_view line) { return has(line.substr(0, 40), "TotalDurationNs"); }

Reading read_counters(Input& input, const Header& header) {
  const auto at = [&](Keys keys) { return header.find(keys); };
  const Column kernel = at({"kernel_name", "kernelname"});
  const Column agent = at({"gpu_id", "agent_id"});
  const Column id = at({"dispatch_id", "index"});
  const Column start = at({"start_timestamp", "beginns", "begin_ns"});
  const Column end = at({"end_timestamp", "endns", "end_ns"});
  const Column name = at({"counter_name"});
  const Column value = at({"counter_value"});
  const std::vector grid{at({"grid_size", "grd", "grid_size_x"}), at({"grid_size_y"}),
                         at({"grid_size_z"})};
  const std::vector group{at({"workgroup_size", "wgr", "workgroup_size_x"}),
                          at({"workgroup_size_y"}), at({"workgroup_size_z"})};

  Table table(input, header);
  const auto product = [&](const std::vector<Column>& columns) {
    double size = table.number(columns[0]);
    for (const Column column : {columns[1], columns[2]})
      size *= column == no_column ? 1 : table.number(column);
    return size;
  };
  bool has_counters = name != no_column;
  for (Column column = 0; column < header.size(); ++column)
    has_counters = has_counters || is_counter(header, column);
  Dispatches dispatches(input, has_counters);
  std::map<int, Column> wide;  // a name that repeats is the same counter in another pass
  for (Column column = 0; name == no_column && column < header.size(); ++column) {
    if (is_counter(header, column))
      wide.try_emplace(dispatches.counter(header.name(column)), column);
  }
  std::vector<int> current;
  std::vector<int> previous;
  std::string last;
  while (table.next(starts_statistics)) {
    if (table[kernel].empty()) continue;
    const std::string row =
        id == no_column ? std::to_string(input.line_number()) : std::string(table[id]);
    dispatches.begin({table[kernel], table[agent], row, table[start], table[end], product(grid),
                      product(group)});
    for (const auto& [counter, column] : wide) dispatches.add(counter, table.number(column));
    if (name == no_column) continue;
    if (std::string pass = row + std::string(table[start]); pass != last) {
      previous = std::exchange(current, {});
      last = std::move(pass);
    }
    current.push_back(dispatches.counter(table[name]));
    dispatches.add(current.back(), table.number(value));
  }
  if (current.size() < previous.size() &&
      std::equal(current.begin(), current.end(), previous.begin())) {
    input.fail_truncated("its last dispatch has only the first of its counters");
  }
  return dispatches.finish();
}

// One row for each of a node's GPUs, which are alike. Each roof is the best of them.
Reading read_roofline(Input& input, const Header& header) {
  std::vector<std::pair<std::string, Roof>> kinds;
  for (const char* level : {"L1", "L2", "MALL", "HBM", "LDS"}) {
    kinds.emplace_back(key_of(level) + "bw", bandwidth_roof(level, 0));
  }
  for (const std::string precision : {"FP64", "FP32", "FP16", "BF16", "FP8"}) {
    const std::string brief = precision == "BF16" ? precision : "F" + precision.substr(2);
    kinds.emplace_back(key_of(precision + "flops"), compute_roof(precision + " FMA", 0));
    kinds.emplace_back(key_of(fmt::format("mfma{}flops", brief)),
                       compute_roof(precision + " matrix", 0));
  }
  kinds.emplace_back("mfmai8ops", compute_roof("INT8 matrix", 0));
  for (Table table(input, header); table.next();) {
    for (auto& [key, roof] : kinds)
      roof.value = std::fmax(roof.value, 1e9 * table.number(header.find({key})));
  }
  Reading reading;
  for (const auto& [key, roof] : kinds) {
    if (roof.value > 0) reading.devices[{DeviceKind::gpu}].roofs.push_back(roof);
  }
  return reading;
}

Reading read_sysinfo(Input& input, const Header& header) {
  Reading reading;
  for (Table table(input, header); table.next();) {
    const std::string name(table[header.find({"gpu_model", "name", "gpu_arch", "gpu_soc"})]);
    Device& device = reading.devices[{DeviceKind::gpu, name}] = {};
    reading.command = table[header.find({"command"})];
    if (const double units = table.number(header.find({"cu_per_gpu", "numcu"})); units < 1e6) {
      device.units = static_cast<int>(units);
    }
    if (const double clock = table.number(header.find({"max_sclk", "sclk"})); clock > 0) {
      device.clock_hz = 1e6 * clock;
    }
    if (const double bandwidth = table.number(header.find({"hbm_bw", "hbmbw"})); bandwidth > 0) {
      device.roofs.push_back(bandwidth_roof("HBM", 1e9 * bandwidth));
      device.roofs.back().specified = true;
    }
  }
  return reading;
}

Readings read_rocprof(Input& input) {
  Readings readings;
  while (input.next()) {
    const auto header = rocprof_header(input.line(), key_of(input.line()));
    if (!header) continue;
    readings.push_back((header->has({"kernel_name", "kernelname"}) ? read_counters
                        : header->has({"gpu_arch", "gpu_soc"}) ? read_sysinfo
                                                               : read_roofline)(input, *header));
  }
  return readings;
}

Sign sign_of_rocprof(std::string_view line, std::string_view key) {
  return strong_if(rocprof_header(line, key).has_value());
}

}  // namespace

const Format rocprof_format{"rocprof", sign_of_rocprof, read_rocprof};

}  // namespace rafter::import
