#include "analysis/least_times.h"

#include <algorithm>

#include "analysis/rates.h"

namespace rafter::analysis {
namespace {

// No clock is measured. A core starts two scalar additions a cycle, and some four instructions.
constexpr double instructions_per_addition = 2;
constexpr double misses_in_flight = 8;  // when no prefetcher can tell the next address

double seconds_under(const std::optional<Roofs::Ceiling>& roof, double amount) {
  return roof ? amount / roof->value : 0;
}

std::array<std::pair<Level, double>, 3> served(const MovedBytes& moved) {
  const auto [l2, l3, dram] = served_bytes(moved);
  return {{{Level::l2, l2}, {Level::l3, l3}, {Level::dram, dram}}};
}

}  // namespace

MovedBytes moved_bytes(const Work& work) {
  const auto at = [&](Level level) {
    return work.bytes.contains(level) ? work.bytes.at(level) : 0;
  };
  return {at(Level::l2), at(Level::l3), at(Level::dram)};
}

bool is_mostly_indirect(const Work& work) {
  return 2 * work.indirect_bytes.value_or(0) > moved_bytes(work)[0];
}

LeastTimes::LeastTimes(const Device& device, const Roofs& roofs, const Work& work)
    : device_(device),
      roofs_(roofs),
      work_(work),
      threads_(std::min<double>(concurrency(work), most_threads(device))) {}

double LeastTimes::at_peak_compute() const {
  double seconds = 0;
  if (!work_.flops) return seconds;
  // Lanes of any width are held against the roof for bytes, which is the highest.
  const double in_products =
      work_.flops->contains(Precision::int8) ? work_.flops->at(Precision::int8) : 0;
  const double for_integers = seconds_under(roofs_.peak(Precision::int8, threads_),
                                            work_.integer_operations.value_or(0) - in_products);
  for (const auto& [precision, flops] : *work_.flops) {
    // A file may have the roof of the vector units and not that of the matrix units.
    const InstructionClass tiles{Operation::tile, precision, 0};
    const bool unroofed = (!has_all_precisions(work_) || device_.kind == DeviceKind::gpu) &&
                          work_.mix.contains(tiles) && !roofs_.of_class(tiles, threads_);
    seconds += seconds_under(roofs_.peak(precision, threads_),
                             flops - (unroofed ? work_.mix.at(tiles).amount : 0));
  }
  return std::max(seconds, for_integers);
}

// The divider works beside the other units, and so do the adders of a chip whose mixed roof lies
// above its FMA roof.
double LeastTimes::by_class() const {
  double multipliers = 0;
  double adders = 0;
  double divider = 0;
  for (const auto& [kind, done] : work_.mix) {
    if (kind.operation == Operation::load || kind.operation == Operation::store) continue;
    const double seconds = seconds_under(roofs_.of_class(kind, threads_), done.amount);
    const auto fused = roofs_.of_class({Operation::fma, kind.precision, kind.bits}, threads_);
    const auto mixed =
        roofs_.of_class({Operation::fma_and_add, kind.precision, kind.bits}, threads_);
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
double LeastTimes::by_unit() const {
  double vector = 0;
  double matrix = 0;
  for (const auto& [precision, flops] : work_.flops.value_or(std::map<Precision, double>())) {
    const InstructionClass tiles{Operation::tile, precision, 0};
    const double in_tiles = work_.mix.contains(tiles) ? work_.mix.at(tiles).amount : 0;
    vector += seconds_under(roofs_.vector_peak(precision, threads_), flops - in_tiles);
    matrix += seconds_under(roofs_.of_class(tiles, threads_), in_tiles);
  }
  return std::max(vector, matrix);
}

double LeastTimes::accesses() const {
  double loads = 0;
  double stores = 0;
  for (const auto& [kind, done] : work_.mix) {
    if (kind.operation != Operation::load && kind.operation != Operation::store) continue;
    (kind.operation == Operation::load ? loads : stores) +=
        seconds_under(roofs_.of_class(kind, threads_), done.amount);
  }
  return std::max(loads, stores);
}

double LeastTimes::compute() const {
  return has_all_precisions(work_) && device_.kind == DeviceKind::cpu ? by_class() : by_unit();
}

double LeastTimes::core() const {
  const double to_issue =
      seconds_under(roofs_.of_class({Operation::add, Precision::fp64, 0}, threads_),
                    work_.instructions.value_or(0) / instructions_per_addition);
  return std::max({to_issue, by_class(), accesses()});
}

double LeastTimes::through(Level level, double bytes) const {
  return seconds_under(roofs_.bandwidth(level, threads_), bytes);
}

double LeastTimes::reading(Level level) const {
  constexpr std::array misses{&Work::l1_misses, &Work::l2_misses, &Work::l3_misses};
  const std::size_t index = level == Level::l2 ? 0 : level == Level::l3 ? 1 : 2;
  const bool in_huge_pages = !work_.modelled || work_.modelled->huge_misses > 0;
  const double rate = read_rate(device_, index, in_huge_pages);
  if (rate <= 0 || !work_.bytes.contains(level)) return 0;
  return std::min(work_.bytes.at(level), 64 * (work_.*misses[index]).value_or(0)) /
         (threads_ * rate);
}

double LeastTimes::waiting_at(Level level, double bytes) const {
  const auto found = std::ranges::find(device_.latencies, level, &Latency::level);
  return found == device_.latencies.end() ? 0 : bytes / 64 * found->seconds;
}

double LeastTimes::line_by_line(const MovedBytes& moved) const {
  double sum = 0;
  for (const auto& [level, bytes] : served(moved)) sum += waiting_at(level, bytes);
  return sum;
}

double LeastTimes::moving(const MovedBytes& moved, bool is_foreseen) const {
  double sum = 0;
  for (const auto& [level, bytes] : served(moved))
    sum += std::max(through(level, bytes),
                    is_foreseen ? 0 : waiting_at(level, bytes) / misses_in_flight / threads_);
  return sum;
}

}  // namespace rafter::analysis
