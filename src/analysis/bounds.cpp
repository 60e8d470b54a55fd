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

double seconds_under(const std::optional<Roofs::Ceiling>& roof, double amount) {
  return roof ? amount / roof->value : 0;
}

double bytes_at(const Work& work, Level level) {
  const auto found = work.bytes.find(level);
  return found == work.bytes.end() ? 0 : found->second;
}

}  // namespace

bool is_timed(const Work& work) {
  return duration(work).value_or(0) > work.doubtful_seconds.value_or(0) &&
         work.samples.value_or(fewest_samples) >= fewest_samples;
}

double Judge::peak_compute_seconds(const Work& work, double threads) const {
  double seconds = 0;
  if (!work.flops) return seconds;
  for (const auto& [precision, flops] : *work.flops) {
    // A file may have the roof of the vector units and not that of the matrix units.
    const InstructionClass tiles{Operation::tile, precision, 0};
    const bool unroofed = (!has_all_precisions(work) || device_.kind == DeviceKind::gpu) &&
                          work.mix.contains(tiles) && !roofs_.of_class(tiles, threads);
    seconds += seconds_under(roofs_.peak(precision, threads),
                             flops - (unroofed ? work.mix.at(tiles).amount : 0));
  }
  return seconds;
}

// The divider works beside the other units, and so do the adders of a chip whose mixed roof lies
// above its FMA roof.
double Judge::mix_compute_seconds(const Work& work, double threads) const {
  double multipliers = 0;
  double adders = 0;
  double divider = 0;
  for (const auto& [kind, done] : work.mix) {
    if (kind.operation == Operation::load || kind.operation == Operation::store) continue;
    const double seconds = seconds_under(roofs_.of_class(kind, threads), done.amount);
    const auto fused = roofs_.of_class({Operation::fma, kind.precision, kind.bits}, threads);
    const auto mixed =
        roofs_.of_class({Operation::fma_and_add, kind.precision, kind.bits}, threads);
    const bool own_adders = !fused || (mixed && mixed->value > 1.05 * fused->value);
    if (kind.operation == Operation::divide || kind.operation == Operation::square_root) {
      divider += seconds;
    } else if (kind.operation == Operation::add && own_adders) {
      adders += seconds;
    } else {
      multipliers += seconds;
    }
  }
  return std::max({multipliers, adders, divider});
}

// Counters tell only the matrix units' work from the rest.
double Judge::unit_compute_seconds(const Work& work, double threads) const {
  double vector = 0;
  double matrix = 0;
  for (const auto& [precision, flops] : work.flops.value_or(std::map<Precision, double>())) {
    const InstructionClass tiles{Operation::tile, precision, 0};
    const double in_tiles = work.mix.contains(tiles) ? work.mix.at(tiles).amount : 0;
    vector += seconds_under(roofs_.vector_peak(precision, threads), flops - in_tiles);
    matrix += seconds_under(roofs_.of_class(tiles, threads), in_tiles);
  }
  return std::max(vector, matrix);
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

double Judge::mix_l1_seconds(const Work& work, double threads) const {
  double loads = 0;
  double stores = 0;
  for (const auto& [kind, done] : work.mix) {
    if (kind.operation != Operation::load && kind.operation != Operation::store) continue;
    (kind.operation == Operation::load ? loads : stores) +=
        seconds_under(roofs_.of_class(kind, threads), done.amount);
  }
  return std::max(loads, stores);
}

// By Little's law, a thread that waits for each line in turn has about one in flight.
bool Judge::waits_for_loads(const Work& work) const {
  if (2 * work.indirect_bytes.value_or(0) <= bytes_at(work, Level::l2)) return false;
  double line_seconds = 0;
  for (const Latency& latency : device_.latencies) {
    if (latency.level == Level::l1) continue;
    const double beyond = latency.level == Level::l2   ? bytes_at(work, Level::l3)
                          : latency.level == Level::l3 ? bytes_at(work, Level::dram)
                                                       : 0;
    line_seconds += std::max(0.0, bytes_at(work, latency.level) - beyond) / 64 * latency.seconds;
  }
  const double lines_in_flight = line_seconds / (*duration(work) * concurrency(work));
  // Memory's latency is that over a gigabyte. Less data has shorter page walks, and so seems to
  // have more lines in flight.
  return lines_in_flight >= 0.5 && lines_in_flight <= 3.5;
}

double Judge::threads_of(const Work& work) const {
  return std::min<double>(concurrency(work), most_threads(device_));
}

double Judge::core_seconds(const Work& work) const {
  return std::max(mix_compute_seconds(work, threads_of(work)),
                  mix_l1_seconds(work, threads_of(work)));
}

Verdict Judge::operator()(const Work& work) const {
  if (!is_timed(work) || (!work.flops && work.bytes.empty())) return {};
  const double seconds = *duration(work);
  const double threads = threads_of(work);

  double at_peak = peak_compute_seconds(work, threads);
  const bool has_mix = has_all_precisions(work) && device_.kind == DeviceKind::cpu;
  double at_mix = std::max(
      at_peak, has_mix ? mix_compute_seconds(work, threads) : unit_compute_seconds(work, threads));
  Verdict verdict{.bound = "compute"};
  for (const auto& [level, bytes] : work.bytes) {
    double least = seconds_under(roofs_.bandwidth(level, threads), bytes);
    at_peak = std::max(at_peak, least);
    if (level == Level::l1) least = std::max(least, mix_l1_seconds(work, threads));
    if (least > at_mix) {
      at_mix = least;
      verdict.bound = name_of(level);
    }
  }
  // A level that is not settled may have the nearest roof.
  double at_most = 0;
  for (const auto& [level, estimate] : work.estimates) {
    if (work.bytes.contains(level)) continue;
    at_most = std::max(
        at_most, seconds_under(roofs_.bandwidth(level, threads), estimate.bytes + estimate.error));
  }
  if (std::min(at_most, seconds) > widest_doubt * at_mix) {
    return work.system_seconds > seconds / 3 ? Verdict{.bound = "system"} : Verdict();
  }
  if (at_peak > 0) {
    verdict.headroom = seconds / at_peak;
    verdict.mix_headroom = seconds / at_mix;
    verdict.above_roof = *verdict.headroom * (1 + roof_error + time_error(work).value_or(0)) < 1;
  }
  if (work.system_seconds.value_or(0) > std::max(at_mix, seconds / 3)) {
    // What a system call does is not counted, so no roof says how much faster it could be.
    if (at_mix < least_counted_share * seconds) return {.bound = "system"};
    verdict.bound = "system";
  } else if (seconds > 2 * at_mix && waits_for_loads(work)) {
    verdict.bound = "latency";
  } else if (seconds > farthest_bound * at_mix) {
    verdict.bound = can_rule_out(work, threads) ? std::optional<std::string>("none") : std::nullopt;
  }
  return verdict;
}

}  // namespace rafter::analysis
