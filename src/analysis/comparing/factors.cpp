#include "analysis/comparing/factors.h"

#include <algorithm>

#include "analysis/latency.h"
#include "analysis/rates.h"
#include "model/names.h"

namespace rafter::analysis {
namespace {

constexpr double warps_per_cycle = 4;

std::optional<double> ratio(std::optional<double> part, std::optional<double> whole) {
  return part && whole > 0 ? std::optional(*part / *whole) : std::nullopt;
}

// A load can be part of an arithmetic instruction, so only the larger sum of extra lanes counts.
void add_lanes_of_cpu(const Work& work, const Device* device, Comparable& result) {
  if (!work.instructions || work.mix.empty() || !has_all_precisions(work)) return;
  const double element_bits = main_precision(work) == Precision::fp32 ? 32 : 64;
  double in_arithmetic = 0;
  double in_accesses = 0;
  double arithmetic = 0;
  double filled = 0;  // bits
  for (const auto& [kind, done] : work.mix) {
    if (kind.operation >= Operation::load) {
      in_accesses += std::max(0.0, kind.bits / element_bits - 1) * done.instructions;
    } else {
      const bool is_fused = kind.operation >= Operation::fma &&
                            kind.operation != Operation::divide &&
                            kind.operation != Operation::square_root;
      const double lanes = done.amount / (is_fused ? 2 : 1);
      const double lane_bits = kind.precision == Precision::fp64 || kind.precision == Precision::x87
                                   ? 64
                               : kind.precision == Precision::fp32 ? 32
                               : kind.precision == Precision::int8 ? 8
                                                                   : 16;
      in_arithmetic += std::max(0.0, lanes - done.instructions);
      if (kind.operation == Operation::tile) continue;
      arithmetic += done.instructions;
      filled +=
          std::min(lanes * lane_bits, done.instructions * std::max<double>(kind.bits, lane_bits));
    }
  }
  result.lane_operations = *work.instructions + std::max(in_arithmetic, in_accesses);
  int widest = 0;
  for (const Roof& roof : device != nullptr ? device->roofs : std::vector<Roof>())
    widest = std::max(widest, roof.kind == RoofKind::compute ? roof.bits : 0);
  result.lane_share = ratio(filled, arithmetic * widest);
}

void add_shares(const Judged& judged, const Device& device, Comparable& result) {
  const Work& work = judged.work;
  const Roofs roofs(device);
  const auto precision = main_precision(work);
  if (const auto peak = precision ? roofs.peak(*precision, concurrency(work)) : std::nullopt;
      peak && judged.flop_rate())
    result.roof_shares["compute"] = *judged.flop_rate() / peak->value;
  for (const auto& [level, bytes] : work.bytes) {
    if (const auto roof = roofs.bandwidth(level, concurrency(work)); roof && judged.rate(bytes))
      result.roof_shares[name_of(level)] = *judged.rate(bytes) / roof->value;
  }
  double reaching = 1;
  for (const auto& [level, share] : served_shares(work)) {
    if (level != Level::dram && reaching > 1e-9)
      result.hit_rates[level] = std::min(1.0, share / reaching);
    reaching -= share;
  }
  for (const auto& [level, name] : {std::pair(Level::l1, "l1tex__t_sector_hit_rate.pct"),
                                    {Level::l2, "lts__t_sector_hit_rate.pct"}}) {
    if (judged.kernel != nullptr && judged.kernel->evidence.counters.contains(name))
      result.hit_rates[level] = judged.kernel->evidence.counters.at(name) / 100;
  }
}

SpeedUp with_largest(SpeedUp result) {
  result.largest.reset();
  if (result.value &&
      std::ranges::all_of(result.factors, [](const auto& factor) { return factor.has_value(); })) {
    result.largest = (*result.value >= 1 ? std::ranges::max_element(result.factors)
                                         : std::ranges::min_element(result.factors)) -
                     result.factors.begin();
  }
  return result;
}

}  // namespace

Comparable comparable(const Side& side) {
  const auto& [judged, device, members] = side;
  const Work& work = judged.work;
  Comparable result;
  const bool is_gpu = device != nullptr && device->kind == DeviceKind::gpu;
  const std::optional<double> seconds =
      judged.joinable && is_timed(work) ? work.seconds : std::nullopt;
  if (is_gpu) {
    result.lane_operations = work.lane_instructions;
    result.lane_share = ratio(ratio(work.lane_instructions, work.instructions), warp_size);
    if (device->units) result.units = *device->units;
    result.clock = ratio(work.cycles, seconds);
  } else {
    add_lanes_of_cpu(work, device, result);
    result.units = ratio(work.thread_seconds, seconds);
    result.clock = ratio(work.cycles, work.thread_seconds);
  }
  result.cycles_are_modelled = !result.clock;
  if (!result.clock && device != nullptr) result.clock = device->clock_hz;
  if (result.units && result.clock && seconds)
    result.ipc = ratio(work.instructions, *result.units * *result.clock * *seconds);
  result.lanes = ratio(result.lane_operations, work.instructions);
  if (device != nullptr) {
    result.issue_share =
        ratio(result.ipc, is_gpu ? std::optional(warps_per_cycle) : device->issue_width);
    add_shares(judged, *device, result);
  }
  result.watts = ratio(work.joules, seconds);
  result.flops_per_joule = ratio(total_flops(work), work.joules);
  return result;
}

SpeedUp speed_up(const Side& from, const Side& to) {
  if (!is_timed(from.judged.work) || !is_timed(to.judged.work)) return {};
  const Comparable before = comparable(from);
  const Comparable after = comparable(to);
  SpeedUp result{ratio(from.judged.work.seconds, to.judged.work.seconds),
                 {ratio(before.lane_operations, after.lane_operations),
                  ratio(after.units, before.units), ratio(after.clock, before.clock),
                  ratio(after.ipc, before.ipc), ratio(after.lanes, before.lanes)}};
  return with_largest(result);
}

SpeedUp per_work(SpeedUp speed) {
  speed.value = ratio(speed.value, speed.factors[0]);
  speed.factors[0] = ratio(speed.factors[0], speed.factors[0]);
  return with_largest(speed);
}

}  // namespace rafter::analysis
