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
  std::ranges::sort(contents.peaks, std::greater(), &analysis::Roofs::Ceiling::value);
  for (const Level level : {Level::l1, Level::l2, Level::l3, Level::hbm, Level::dram}) {
    if (const auto roof = roofs.bandwidth(level, threads)) contents.bandwidths[level] = roof->value;
  }
  contents.subtitle = fmt::format("{}; roofs for {} thread{}", fitted(device.name, 70), threads,
                                  threads == 1 ? "" : "s");
}

std::optional<PlottedKernel> plotted(const Judged& row, double share) {
  const double rate = row.flop_rate().value_or(0);
  if (rate <= 0 || !does_arithmetic(row.work)) return std::nullopt;
  PlottedKernel kernel{label(*row.kernel, 36), share, rate, {}, row.verdict.above_roof};
  for (const auto& [level, bytes] : row.work.bytes) {
    if (bytes > 0) kernel.intensities[level] = *analysis::intensity(row.work, level);
  }
  // With no byte at all, it lies off the right edge.
  if (kernel.intensities.empty()) kernel.intensities[Level::l1] = 1e30;
  return kernel;
}

void add_notes(Contents& contents, const Profile& profile, const analysis::Findings& findings) {
  const Methods& method = profile.total.method;
  if (method.seconds) contents.notes.push_back(fmt::format("Times {}", name_of(*method.seconds)));
  if (method.flops)
    contents.notes.push_back(fmt::format("FLOPs and L1 {}", name_of(*method.flops)));
  if (method.bytes.contains(Level::l2)) {
    contents.notes.push_back(fmt::format("L2 and beyond {}", name_of(method.bytes.at(Level::l2))));
  }
  if (!profile.run.complete) contents.notes.emplace_back("The run is incomplete");
  for (const Warning& warning : findings.warnings) {
    if (contents.notes.size() < 6) contents.notes.push_back("Warning: " + fitted(warning.id, 24));
  }
}

}  // namespace

Contents contents_of(const Profile& profile) {
  const analysis::Findings findings = analysis::examine(profile);
  Contents contents{.title =
                        profile.run.command.empty() ? "Roofline" : command_line(profile.run, 70)};
  std::set<Precision> precisions;
  double threads = 1;
  for (const Judged& row : findings.rows) {
    const double share = analysis::per_second(row.work.seconds, profile.total).value_or(0);
    if (share < least_share) break;
    if (const auto kernel = plotted(row, share)) {
      if (contents.plotted.size() == most_plotted) continue;
      contents.plotted.push_back(*kernel);
      precisions.insert(*analysis::main_precision(row.work));
      threads = std::max(threads, std::round(analysis::concurrency(row.work)));
    } else if (contents.unplotted.size() < most_unplotted) {
      const std::string figures = does_arithmetic(row.work) ? "" : work_without_flops(row);
      contents.unplotted.push_back(
          {fmt::format("{} {}", format_percent(share), label(*row.kernel, 28)),
           figures.empty() ? "rate unknown" : figures});
    }
  }
  if (precisions.empty()) precisions = {Precision::fp64, Precision::fp32};
  if (!profile.devices.empty()) {
    const Device& device = profile.devices[0];
    const double allowed = std::max(device.allowed_cpus, 1);
    add_roofs(contents, device, precisions,
              findings.rows.empty() ? allowed : std::min(threads, allowed));
  }
  add_notes(contents, profile, findings);
  return contents;
}

}  // namespace rafter::report
