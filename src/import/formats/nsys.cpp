// The summaries and the trace of GPU kernels that `nsys stats` prints, as columns, CSV or a table.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "import/formats/formats.h"
#include "import/formats/kernel_times.h"
#include "import/text/table.h"

namespace rafter::import {
namespace {

using NsysRow = std::vector<std::string_view>;

class NsysReport {
 public:
  // Nothing for a report of anything but kernels.
  static std::optional<NsysReport> of(const NsysRow& names) {
    NsysReport report;
    for (const std::string_view name : names) report.headings_.push_back(heading_of(name));
    report.name_ = report.find({"name", "operation"});
    report.count_ = report.find({"instances"});
    report.time_ = report.find({"total_time", "duration", "time"});
    report.share_ = report.find({"time"}, true);
    if (report.share_ == no_column && report.find({"time"}) != report.time_)
      report.share_ = report.find({"time"});
    report.mean_ = report.find({"avg", "average"});
    report.category_ = report.find({"category"});
    report.device_ = report.find({"device"});
    std::ranges::transform(Keys{"grdx", "grdy", "grdz", "blkx", "blky", "blkz"},
                           report.sizes_.begin(),
                           [&](std::string_view key) { return report.find({key}); });
    report.grid_ = report.find({"gridxyz"});
    report.block_ = report.find({"blockxyz"});
    const bool is_other = report.find({"range", "nvtx_range", "style", "source"}) != no_column;
    if (is_other || report.name_ == no_column || report.time_ == no_column ||
        (report.mean_ == no_column || report.count_ == no_column) != report.is_trace()) {
      return std::nullopt;
    }
    report.source_ = names[report.time_];
    // Releases of 2020 name their unit only in the title.
    Heading& time = report.headings_[report.time_];
    if (time.unit.empty() && report.find({"average"}) != no_column) time.unit = "ns";
    return report;
  }

  // Columns have two spaces between them. Nothing if the line is no row.
  std::optional<NsysRow> split(std::string_view line) const {
    NsysRow row;
    for (line = trimmed(line); !line.empty(); line = trimmed(line.substr(row.back().size()))) {
      std::size_t end = line.find("  ");
      if (row.size() == grid_ || row.size() == block_) {
        const NsysRow words = words_of(line);
        end = words.size() > 3 ? words[3].data() - line.data() : line.npos;
      }
      row.push_back(line.substr(0, end));
    }
    const auto is_number = [&](Column column) {
      return column < row.size() &&
             read_numeral(split_quantity(row[column]).number).kind == Numeral::Kind::number;
    };
    if (!is_number(0) || !is_number(time_)) return std::nullopt;
    if (!is_trace())
      return row.size() > name_ && is_number(count_) ? std::optional(row) : std::nullopt;
    // A trace leaves the cells blank that do not apply, and these come after the sizes.
    const std::string_view name = row.back();
    if (!is_number(sizes_.back()) && !name.starts_with('[')) return std::nullopt;
    const auto device = std::ranges::find_if(row, [](auto cell) { return is_letter(cell[0]); });
    const std::string_view device_name = device < row.end() - 1 ? *device : "";
    row.resize(headings_.size());
    row[name_] = name;
    if (device_ != no_column) row[device_] = device_name;
    return row;
  }

  void add(const NsysRow& row, Input& input, KernelTimes& times) const {
    const auto cell = [&](Column column) { return column < row.size() ? row[column] : ""; };
    const std::string_view name = cell(name_);
    if (name.empty() || (is_trace() && name.starts_with('['))) return;
    const double percent =
        input.try_number(split_quantity(cell(share_)).number, "Time (%)").value_or(NAN);
    input.try_number(cell(mean_), "Avg");  // its fraction shows the style of the numbers
    Launches launches{shape_of(cell(grid_)), shape_of(cell(block_)),
                      is_trace() ? 1 : input.number(cell(count_), "Instances"),
                      input.seconds(cell(time_), source_, headings_[time_].unit)};
    times.note_share(percent, *launches.seconds);
    if (name.starts_with("[CUDA ") || (category_ != no_column && cell(category_) != "CUDA_KERNEL"))
      return;
    if (is_trace()) {
      std::array<double, 6> sizes{};
      std::ranges::transform(sizes_, sizes.begin(), [&](Column column) {
        return input.number(cell(column), "GrdX to BlkZ");
      });
      if (!std::isnan(sizes[0])) {
        launches.grid = fmt::format("{}x{}x{}", sizes[0], sizes[1], sizes[2]);
        launches.block = fmt::format("{}x{}x{}", sizes[3], sizes[4], sizes[5]);
      }
    }
    times.add(name, cell(device_).substr(0, cell(device_).rfind(" (")), launches, source_);
  }

 private:
  bool is_trace() const { return sizes_[0] != no_column; }

  Column find(Keys keys, bool is_share = false) const {
    for (const std::string_view key : keys) {
      for (Column column = 0; column < headings_.size(); ++column) {
        if (headings_[column].key == key && (headings_[column].unit == "%") == is_share)
          return column;
      }
    }
    return no_column;
  }

  std::vector<Heading> headings_;
  std::string source_;
  Column name_ = 0, count_ = 0, time_ = 0, share_ = 0, mean_ = 0, category_ = 0, device_ = 0;
  Column grid_ = 0, block_ = 0;
  std::array<Column, 6> sizes_{};
};

struct NsysHeader {
  NsysReport report;
  std::optional<Header> separated;
};

std::optional<NsysHeader> nsys_header(std::string_view line, std::string_view key) {
  if (line.size() > 4000 || (!has(key, "instances") && !has(key, "grdx"))) return std::nullopt;
  const std::optional<Header> header = Header::of(line, {"instances", "grdx"});
  NsysRow names;
  for (Column column = 0; header && column < header->size(); ++column)
    names.emplace_back(header->name(column));
  for (line = trimmed(line); !header && !line.empty();
       line = trimmed(line.substr(names.back().size()))) {
    names.push_back(line.substr(0, line.find("  ")));
  }
  const std::optional<NsysReport> report = NsysReport::of(names);
  return report ? std::optional(NsysHeader{*report, header}) : std::nullopt;
}

// The headings of every report are free of digits.
bool starts_other_report(std::string_view line) {
  return std::ranges::none_of(line, is_digit) && (has(line, "(") || has(line, "Name"));
}

void read_nsys_columns(Input& input, const NsysReport& report, KernelTimes& times) {
  for (bool after_gap = false; input.next();) {
    const std::string_view line = trimmed(input.line());
    const std::optional<NsysRow> row = report.split(line);
    if (row) {
      report.add(*row, input, times);
    } else if (!line.empty() && ((after_gap && !times.is_empty()) || starts_other_report(line) ||
                                 line.starts_with("```"))) {
      return input.again();
    } else if (!input.line_is_ended() && !line.empty() && is_digit(line[0])) {
      input.fail_truncated("its last row has no name");
    }
    after_gap = line.empty();
  }
}

Readings read_nsys(Input& input) {
  Readings readings;
  while (input.next()) {
    const auto header = nsys_header(input.line(), key_of(input.line()));
    if (!header) continue;
    KernelTimes times(input);
    if (header->separated) {
      NsysRow row(header->separated->size());
      for (Table table(input, *header->separated); table.next(starts_other_report);) {
        for (Column column = 0; column < row.size(); ++column) row[column] = table[column];
        header->report.add(row, input, times);
      }
    } else {
      read_nsys_columns(input, header->report, times);
    }
    readings.push_back(times.finish());
  }
  return readings;
}

Sign sign_of_nsys(std::string_view line, std::string_view key) {
  return strong_if(nsys_header(line, key).has_value());
}

}  // namespace

const Format nsys_format{"nsys", sign_of_nsys, read_nsys};

}  // namespace rafter::import
