#include "analysis/bounds.h"

#include <algorithm>

#include "analysis/rates.h"
#include "model/names.h"

namespace rafter::analysis {
namespace {

constexpr double fewest_samples = 4;
constexpr double farthest_bound = 3;  // a roof that is farther away explains nothing
constexpr double widest_doubt = 1.5;  // by which a headroom may be too high, and still be given
constexpr double roof_error = 0.03;
constexpr double least_counted_share = 1e-3;  // of a system call's time, for a headroom

// By Little's law, a thread that waits for each line in turn has about one in flight.
bool waits_for_loads(const Work& work, const LeastTimes& least) {
  if (!is_mostly_indirect(work)) return false;
  const double lines_in_flight =
      least.line_by_line(moved_bytes(work)) / (*duration(work) * concurrency(work));
  // Memory's latency is that over a gigabyte. Less data has shorter page walks, and so seems to
  // have more lines in flight.
  return lines_in_flight >= 0.5 && lines_in_flight <= 3.5;
}

}  // namespace

bool is_timed(const Work& work) {
  return duration(work).value_or(0) > work.doubtful_seconds.value_or(0) &&
         work.samples.value_or(fewest_samples) >= fewest_samples;
}

// To say that no roof is near takes the FLOPs, the bytes from memory, and a roof for each.
bool Judge::can_rule_out(const Work& work, double threads) const {
  if (has_all_precisions(work) && work.flops && device_.kind == DeviceKind::cpu) return true;
  const auto precision = main_precision(work);
  const auto is_held = [&](Level level) {
    return work.bytes.contains(level) && roofs_.bandwidth(level, threads);
  };
  return work.flops && (!precision || roofs_.peak(*precision, threads)) &&
         (is_held(Level::dram) || is_held(Level::hbm));
}

Verdict Judge::operator()(const Work& work) const {
  if (!is_timed(work) || (!work.flops && work.bytes.empty())) return {};
  const double seconds = *duration(work);
  const LeastTimes model(device_, roofs_, work);
  double at_peak = model.at_peak_compute();
  double at_mix = std::max(at_peak, model.compute());
  Verdict verdict{.bound = Bound::compute};
  for (const auto& [level, bytes] : work.bytes) {
    double least = model.through(level, bytes);
    at_peak = std::max(at_peak, least);
    least = std::max(least, level == Level::l1 ? model.accesses() : model.reading(level));
    if (least > at_mix) {
      at_mix = least;
      verdict.bound = static_cast<Bound>(level);
    }
  }
  // A level that is not settled may have the nearest roof.
  double at_most = 0;
  for (const auto& [level, estimate] : work.estimates) {
    if (work.bytes.contains(level)) continue;
    at_most = std::max(at_most, model.through(level, estimate.bytes + estimate.error));
  }
  if (std::min(at_most, seconds) > widest_doubt * at_mix) {
    return work.system_seconds > seconds / 3 ? Verdict{.bound = Bound::system} : Verdict();
  }
  if (at_peak > 0) {
    verdict.headroom = seconds / at_peak;
    verdict.mix_headroom = seconds / at_mix;
    verdict.above_roof = *verdict.headroom * (1 + roof_error + time_error(work).value_or(0)) < 1;
  }
  if (work.system_seconds.value_or(0) > std::max(at_mix, seconds / 3)) {
    // What a system call does is not counted, so no roof says how much faster it could be.
    if (at_mix < least_counted_share * seconds) return {.bound = Bound::system};
    verdict.bound = Bound::system;
  } else if (seconds > 2 * at_mix && waits_for_loads(work, model)) {
    verdict.bound = Bound::latency;
  } else if (seconds > farthest_bound * at_mix) {
    verdict.bound = can_rule_out(work, model.threads()) ? std::optional(Bound::none) : std::nullopt;
  }
  return verdict;
}

}  // namespace rafter::analysis
