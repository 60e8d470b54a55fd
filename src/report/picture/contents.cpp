#include "report/picture/contents.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/findings.h"
#include "analysis/rates.h"
#include "base/units.h"
#include "model/names.h"
#include "report/names.h"
#include "report/table.h"

namespace rafter::report {
namespace {

using analysis::Judged;

constexpr std::size_t most_plotted = 10;
constexpr std::size_t most_unplotted = 7;
constexpr double least_share = 0.01;

void add_roofs(Contents& contents, const Device& device, const std::set<Precision>& precisions,
               double threads) {
  const analysis::Roofs roofs(device);
  const auto add = [&](const std::optional<analysis::Roofs::Ceiling>& ceiling) {
    const auto is_near = [&](const auto& drawn) {
      return std::abs(std::log(drawn.value / ceiling->value)) < 0.1;
    };
    if (ceiling && std::ranges::none_of(contents.peaks, is_near))
      contents.peaks.push_back(*ceiling);
  };
  for (const Precision precision : precisions) add(roofs.peak(precision, threads));
  for (const Precision precision : precisions) add(roofs.scalar_peak(precision, threads));
  for (const Precision precision : precisions) {
    add(roofs.vector_peak(precision, threads));
    for (const auto& ceiling : roofs.named(precision, threads)) add(ceiling);
  }
  std::ranges::sort(contents.peaks, std::greater(), &analysis::Roofs::Ceiling::value);
  for (const Level level : {Level::l1, Level::l2, Level::l3, Level::hbm, Level::dram}) {
    if (const auto roof = roofs.bandwidth(level, threads)) contents.bandwidths[level] = roof->value;
  }
  contents.subtitle = fitted(device.name, 70);
  if (device.roofs.empty()) {
    contents.subtitle += "; no roofs are known";
  } else if (device.allowed_cpus > 0) {
    contents.subtitle += fmt::format("; roofs for {} thread{}", threads, threads == 1 ? "" : "s");
  }
}

std::optional<PlottedKernel> plotted(const Judged& row, std::optional<double> share) {
  const double rate = row.flop_rate().value_or(0);
  if (rate <= 0 || !does_arithmetic(row.work)) return std::nullopt;
  PlottedKernel kernel{label(*row.kernel, 36), share, rate, {}, row.verdict.above_roof};
  for (const auto& [level, bytes] : row.work.bytes) {
    if (bytes > 0) kernel.intensities[level] = *analysis::intensity(row.work, level);
  }
  if (row.work.bytes.empty()) return std::nullopt;
  // With no byte at all, it lies off the right edge.
  if (kernel.intensities.empty()) kernel.intensities[Level::l1] = 1e30;
  return kernel;
}

void add_notes(Contents& contents, const Profile& profile, const analysis::Findings& findings) {
  contents.notes = method_notes(profile);
  if (!profile.run.complete) contents.notes.emplace_back("The run is incomplete");
  for (const Warning& warning : findings.warnings) {
    if (contents.notes.size() < 6) contents.notes.push_back("Warning: " + fitted(warning.id, 24));
  }
}

}  // namespace

Contents contents_of(const Profile& profile) {
  const analysis::Findings findings = analysis::examine(profile);
  Contents contents{.title = title_of(profile, 70)};
  // One picture holds one device.
  const int shown = findings.rows.empty() ? 0 : findings.rows[0].kernel->device;
  std::vector<Judged> rows = findings.rows;
  // Some tools know the time of the whole program only.
  if (std::ranges::none_of(rows, [](const Judged& row) { return row.rate(0).has_value(); })) {
    rows.clear();
    std::ranges::copy_if(findings.kernels, std::back_inserter(rows),
                         [](const Judged& row) { return row.rate(0).has_value(); });
    if (rows.empty() || profile.imports.empty()) rows = findings.rows;
  }
  std::set<Precision> precisions;
  double threads = 1;
  for (const Judged& row : rows) {
    if (row.kernel->device != shown) continue;
    const double whole = findings.whole.seconds.value_or(0);
    const std::optional<double> share =
        whole > 0 && row.work.seconds ? std::optional(*row.work.seconds / whole) : std::nullopt;
    if (share.value_or(0) < least_share && profile.imports.empty()) break;
    if (const auto kernel = plotted(row, share)) {
      if (contents.plotted.size() == most_plotted) continue;
      contents.plotted.push_back(*kernel);
      precisions.insert(*analysis::main_precision(row.work));
      threads = std::max(threads, std::round(analysis::concurrency(row.work)));
    } else if (contents.unplotted.size() < most_unplotted) {
      const std::string figures = !does_arithmetic(row.work) ? work_without_flops(row)
                                  : row.flop_rate()
                                      ? rounded(*row.flop_rate() / 1e9) + " GFLOP/s, bytes unknown"
                                      : "";
      contents.unplotted.push_back(
          {(share ? format_percent(*share) + " " : "") + label(*row.kernel, 28),
           figures.empty() ? "rate unknown" : figures});
    }
  }
  if (precisions.empty()) precisions = {Precision::fp64, Precision::fp32};
  if (shown >= 0 && shown < std::ssize(profile.devices)) {
    const Device& device = profile.devices[shown];
    const double allowed = analysis::most_threads(device);
    add_roofs(contents, device, precisions,
              findings.rows.empty() ? allowed : std::min(threads, allowed));
  }
  add_notes(contents, profile, findings);
  return contents;
}

}  // namespace rafter::report
