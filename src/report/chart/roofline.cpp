#include "report/chart/roofline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/rates.h"
#include "base/units.h"
#include "model/names.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {
namespace {

using analysis::Judged;

constexpr std::size_t most_plotted = 10;
constexpr double least_plotted_share = 0.01;

// What a roofline counts as work.
struct Yardstick {
  bool is_instructions = false;
  const char* rate = "GFLOP/s";
  const char* intensity = "FLOP/byte";

  // None if the row has no point.
  double amount_of(const Work& work) const {
    return is_instructions         ? work.instructions.value_or(0)
           : does_arithmetic(work) ? *total_flops(work)
                                   : 0;
  }
};

constexpr Yardstick in_instructions{true, "Ginstr/s", "Instructions/byte"};

// A program is drawn in instructions if rows that do arithmetic have hardly any of its time.
Yardstick yardstick_for(const Profile& profile, const analysis::Findings& findings, int device) {
  constexpr double least_arithmetic_share = 0.05;
  if (device != 0 || profile.total.method.flops != Method::counted ||
      !profile.devices.at(0).issue_width)
    return {};
  double seconds = 0;
  for (const Judged& row : findings.rows) {
    if (row.kernel->device == 0 && does_arithmetic(row.work))
      seconds += row.work.seconds.value_or(0);
  }
  return seconds < least_arithmetic_share * profile.total.seconds.value_or(0) ? in_instructions
                                                                              : Yardstick();
}

std::vector<RoofLine> bandwidth_lines(const Roofs& roofs, double threads) {
  std::vector<RoofLine> lines;
  for (const Level level : all_levels) {
    if (const auto roof = roofs.bandwidth(level, threads))
      lines.push_back(bandwidth_line(level, roof->value));
  }
  return lines;
}

std::vector<RoofLine> roof_lines(const Device& device, const std::set<Precision>& precisions,
                                 double threads) {
  const Roofs roofs(device);
  std::vector<Roofs::Ceiling> peaks;
  const auto add = [&](const std::optional<Roofs::Ceiling>& ceiling) {
    const auto is_near = [&](const auto& drawn) {
      return std::abs(std::log(drawn.value / ceiling->value)) < 0.1;
    };
    if (ceiling && std::ranges::none_of(peaks, is_near)) peaks.push_back(*ceiling);
  };
  for (const Precision precision : precisions) add(roofs.peak(precision, threads));
  for (const Precision precision : precisions) add(roofs.scalar_peak(precision, threads));
  for (const Precision precision : precisions) {
    add(roofs.vector_peak(precision, threads));
    for (const auto& ceiling : roofs.named(precision, threads)) add(ceiling);
  }
  std::ranges::sort(peaks, std::greater(), &Roofs::Ceiling::value);
  std::vector<RoofLine> lines = bandwidth_lines(roofs, threads);
  for (const auto& [name, rate] : peaks)
    lines.push_back(ceiling_line(name, rate, rate == peaks.front().value));
  return lines;
}

std::vector<RoofLine> instruction_lines(const Device& device, double threads) {
  std::vector<RoofLine> lines = bandwidth_lines(Roofs(device), threads);
  lines.push_back(ceiling_line("the core's width",
                               threads * *device.issue_width * device.clock_hz.value_or(0), true,
                               "Ginstr/s"));
  return lines;
}

std::string for_threads(const Device& device, double threads) {
  threads = std::round(10 * threads) / 10;
  return device.allowed_cpus > 0 ? fmt::format(" for {} thread{}", threads, threads == 1 ? "" : "s")
                                 : "";
}

std::optional<Series> markers_of(const Judged& row, std::optional<double> share,
                                 const Yardstick& yardstick) {
  const double amount = yardstick.amount_of(row.work);
  const double rate = row.rate(amount).value_or(0);
  if (rate <= 0 || row.work.bytes.empty()) return std::nullopt;
  std::vector<std::string> remarks;
  if (share) remarks.push_back(format_percent(*share));
  if (row.verdict.above_roof) remarks.emplace_back("above its roof");
  Series series{label(*row.kernel, 36), Link::tie, {}, row.kernel->id};
  if (!remarks.empty()) series.label += fmt::format(" ({})", fmt::join(remarks, ", "));
  const double radius = std::max(3.5, 13 * std::sqrt(std::min(share.value_or(0.2), 1.0)));
  for (const auto& [level, bytes] : row.work.bytes) {
    const double intensity = amount / bytes;
    // Of the levels beyond the axis, the first speaks for all.
    if (!series.spots.empty() && series.spots.back().at.x > 2 * highest_intensity &&
        intensity > 2 * highest_intensity)
      continue;
    // A marker on top of another is smaller, so that both show.
    const bool covers =
        !series.spots.empty() && std::abs(std::log(series.spots.back().at.x / intensity)) < 0.05;
    series.spots.push_back(
        {{intensity, rate},
         colour_of(level),
         covers ? 0.7 * series.spots.back().radius : radius,
         level,
         fmt::format("{} {}, {} at {}", rounded(rate / 1e9), yardstick.rate,
                     bytes > 0 ? rounded(intensity) + " " + yardstick.intensity : "no bytes",
                     name_of(level))});
  }
  return series;
}

// Some tools know the time of the whole program only.
std::vector<const Judged*> candidates_of(const Profile& profile, const analysis::Findings& findings,
                                         int device) {
  const auto has_rate = [](const Judged& row) { return row.rate(0).has_value(); };
  const bool takes_kernels = !profile.imports.empty() &&
                             std::ranges::none_of(findings.rows, has_rate) &&
                             std::ranges::any_of(findings.kernels, has_rate);
  std::vector<const Judged*> rows;
  for (const Judged& row : takes_kernels ? findings.kernels : findings.rows) {
    if (row.kernel->device == device && (!takes_kernels || has_rate(row))) rows.push_back(&row);
  }
  return rows;
}

void add_level_keys(Chart& chart, std::size_t rows) {
  std::set<Level> levels;
  for (const Series& series : chart.series) {
    for (const Spot& spot : series.spots) levels.insert(*spot.level);
  }
  for (const Level level : levels)
    chart.legend.push_back({fmt::format("bytes at {}", name_of(level)), colour_of(level), level});
  if (!levels.empty())
    chart.legend.insert(chart.legend.end(),
                        {{"Area: share of the time"}, {"Hollow: off the axes"}});
  if (chart.series.size() < rows)
    chart.legend.push_back(
        {fmt::format("{} of {} rows left out", rows - chart.series.size(), rows)});
}

}  // namespace

Roofline roofline_of(const Profile& profile, const analysis::Findings& findings, int device) {
  const Yardstick yardstick = yardstick_for(profile, findings, device);
  Roofline result{{"No roofs are known", {yardstick.intensity}, {yardstick.rate, 1e9}}};
  Chart& chart = result.chart;
  const TimeShares share_of(profile, findings);
  const std::vector<const Judged*> rows = candidates_of(profile, findings, device);
  std::set<Precision> precisions;
  const double usual = device == 0 ? std::round(analysis::concurrency(profile.total)) : 1;
  double threads = usual;
  for (const Judged* row : rows) {
    const std::optional<double> share = share_of(*row);
    if (share.value_or(0) < least_plotted_share && profile.imports.empty()) break;
    if (auto series = markers_of(*row, share, yardstick); !series) {
      result.unplotted.push_back(row);
    } else if (chart.series.size() < most_plotted) {
      chart.add(std::move(*series),
                row->kernel->op ? highest_operator_intensity : highest_intensity);
      if (!yardstick.is_instructions) precisions.insert(*analysis::main_precision(row->work));
      threads = std::max(threads, std::round(analysis::concurrency(row->work)));
    }
  }
  if (precisions.empty()) precisions = {Precision::fp64, Precision::fp32};
  if (device < std::ssize(profile.devices) && !profile.devices[device].roofs.empty()) {
    const Device& own = profile.devices[device];
    const double allowed = most_threads(own);
    threads = rows.empty() ? allowed : std::min(threads, allowed);
    chart.set_roofs(yardstick.is_instructions ? instruction_lines(own, threads)
                                              : roof_lines(own, precisions, threads));
    chart.title = "Roofs" + for_threads(own, threads);
    if (threads > usual && !rows.empty()) {
      chart.title += ", the most of these rows";
    } else if (device == 0 && own.allowed_cpus > 0 && profile.run.threads > threads) {
      chart.title += ", the mean at work";
    }
  }
  for (const double intensity : {0.1, 10.0}) chart.x.include(intensity);
  // Without a compute roof, the others end well above the kernels.
  if (chart.roofs.empty() || chart.roofs.back().height == 0)
    chart.y.include(std::max(1e10, chart.series.empty() ? 0 : 3 * chart.y.highest()));
  chart.y.include(chart.y.highest() / 100);
  add_level_keys(chart, rows.size());
  return result;
}

std::optional<double> mix_roof(const Device& device, const Work& work) {
  if (!does_arithmetic(work) || device.kind != DeviceKind::cpu) return std::nullopt;
  const Roofs roofs(device);
  const double seconds = analysis::LeastTimes(device, roofs, work).compute();
  return seconds > 0 ? std::optional(*total_flops(work) / seconds) : std::nullopt;
}

std::optional<Chart> own_roofline(const Chart& whole, const Profile& profile, const Judged& row,
                                  std::optional<double> share) {
  const Yardstick yardstick = whole.y.title == in_instructions.rate ? in_instructions : Yardstick();
  const auto markers = markers_of(row, share, yardstick);
  if (!markers) return std::nullopt;
  Chart chart{whole.title, whole.x, whole.y};
  chart.series = {*markers};
  if (row.kernel->device >= std::ssize(profile.devices) || whole.roofs.empty()) return chart;
  const Device& device = profile.devices[row.kernel->device];
  const Roofs roofs(device);
  const double threads = std::min(analysis::concurrency(row.work), most_threads(device));
  chart.title = fmt::format("Roofs of {}{}", label(*row.kernel, 36), for_threads(device, threads));
  if (yardstick.is_instructions) {
    chart.roofs = instruction_lines(device, threads);
    return chart;
  }
  chart.roofs = bandwidth_lines(roofs, threads);
  const auto peak = roofs.peak(*analysis::main_precision(row.work), threads);
  if (peak) chart.roofs.push_back(ceiling_line(peak->name, peak->value, true));
  if (const auto mix = mix_roof(device, row.work); mix && peak && *mix < 0.95 * peak->value)
    chart.roofs.push_back(ceiling_line("its own mix", *mix, false));
  if (const auto headroom = row.verdict.mix_headroom; headroom > 1.1) {
    const auto bound =
        std::ranges::find(markers->spots, row.verdict.bounding_level(), &Spot::level);
    const Point start = (bound != markers->spots.end() ? *bound : markers->spots.front()).at;
    chart.series.push_back({rounded(*headroom) + "× as built",
                            Link::dashes,
                            {{start, ink, 0}, {{start.x, start.y * *headroom}, ink, 0}}});
  }
  return chart;
}

std::string in_place_of_a_point(const Judged& row) {
  if (!row.work.flops && row.work.bytes.empty()) return "FLOPs and bytes unknown";
  if (!row.joinable) return "no rate: the passes disagree";
  if (!row.rate(0))
    return row.work.seconds ? "no rate: its time is too short or uncertain" : "rate unknown";
  if (does_arithmetic(row.work)) return rounded(*row.flop_rate() / 1e9) + " GFLOP/s, bytes unknown";
  const std::string rates = work_without_flops(row);
  const char* flops = !row.work.flops             ? "FLOPs unknown"
                      : total_flops(row.work) > 0 ? "few FLOPs"
                                                  : "no FLOPs";
  return flops + (rates.empty() ? "" : "; " + rates);
}

}  // namespace rafter::report
