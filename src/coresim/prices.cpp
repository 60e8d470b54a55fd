#include "coresim/prices.h"

#include <algorithm>
#include <cmath>

namespace rafter::coresim {
namespace {

constexpr std::array far_levels{Level::l2, Level::l3, Level::dram};
constexpr double string_bytes_per_cycle = 64;  // loaded and stored

double latency_at(const Device& device, Level level) {
  const auto found = std::ranges::find(device.latencies, level, &Latency::level);
  return found != device.latencies.end() ? found->seconds : device.core->memory_seconds;
}

// Its roof is the best of many mixes, and lines come in no faster than when nothing goes out.
void price_moving(const Operation& operation, const Totals& totals, const InPaths& seen,
                  const Device& device, const Roofs& roofs, Prices& prices) {
  const double incoming = totals.streams ? 0 : operation.stores ? 0.5 : 1;
  std::array moved = totals.moved_bytes;
  for (std::size_t level = 0; level < moved.size(); ++level) {
    // L1's own prefetcher is only one line ahead.
    const double wasted = incoming * moved[level] *
                          (level == 0 ? seen.overshoots : seen.wasted_lines) /
                          std::max(seen.misses, 1e-9);
    prices.wasted_bytes[level] = static_cast<float>(wasted / totals.executions);
    moved[level] += wasted;
  }
  const std::array served = served_bytes(moved);
  for (std::size_t level = 0; level < served.size(); ++level) {
    const auto roof = roofs.bandwidth(far_levels[level], totals.threads);
    const double reading = read_rate(device, level, totals.has_huge_pages);
    if (!roof || reading <= 0) continue;
    const double seconds =
        served[level] * std::max(totals.threads / roof->value, incoming / reading);
    prices.moving[level] = static_cast<float>(seconds * *device.clock_hz / totals.executions);
  }
}

double divider_cycles(const Operation& operation, const Device& device, const Roofs& roofs) {
  const isa::Cost& cost = operation.cost;
  const bool is_root = cost.operation == isa::Operation::square_root;
  if ((!is_root && cost.operation != isa::Operation::divide) ||
      cost.precision > isa::Precision::fp32)
    return operation.timing.divider;
  const auto roof =
      roofs.of_class({is_root ? rafter::Operation::square_root : rafter::Operation::divide,
                      cost.precision == isa::Precision::fp64 ? Precision::fp64 : Precision::fp32,
                      cost.vector_bits},
                     1);
  return roof
             ? static_cast<double>(cost.flops.total(1, cost.lanes)) * *device.clock_hz / roof->value
             : operation.timing.divider;
}

}  // namespace

Limits limits_of(const Device& device, const Tables& tables, double footprint_bytes) {
  const Core& core = *device.core;
  const auto cycles = [&](double seconds) {
    return static_cast<float>(seconds * *device.clock_hz);
  };
  // A load takes L1's time anyway.
  const auto beyond_l1 = [&](double seconds) {
    return cycles(std::max(0.0, seconds - latency_at(device, Level::l1)));
  };
  // Data that has left the caches has pushed out the tables of its pages too, the more so the more
  // of it there is.
  const double far = std::clamp(
      std::log(footprint_bytes / near_walk_bytes) / std::log(far_walk_bytes / near_walk_bytes), 0.0,
      1.0);
  return {.width = std::clamp<float>(
              std::round(static_cast<float>(device.issue_width.value_or(tables.width))), 1,
              static_cast<float>(tables.width)),
          .window = tables.window,
          .groups = tables.groups,
          .misprediction = static_cast<float>(core.misprediction_cycles),
          .forwarding = static_cast<float>(core.forwarding_cycles),
          .vector_forwarding = static_cast<float>(core.vector_forwarding_cycles),
          .latencies = {beyond_l1(latency_at(device, Level::l2)),
                        beyond_l1(latency_at(device, Level::l3)), beyond_l1(core.memory_seconds)},
          .walks = {cycles(core.near_walk_seconds), cycles(core.near_walk_seconds),
                    cycles(std::lerp(core.near_walk_seconds, core.far_walk_seconds, far))},
          .misses_in_flight = static_cast<int>(std::lround(core.misses_in_flight)),
          .walks_in_flight = static_cast<int>(std::lround(core.walks_in_flight))};
}

Prices prices_of(const Operation& operation, const Totals& totals, const InPaths& seen,
                 const Device& device, const Roofs& roofs) {
  const double crossing = operation.converts_across ? device.core->conversion_cycles / 2 : 0;
  Prices prices{.latency = std::max(operation.timing.latency, static_cast<float>(crossing)),
                .divider = static_cast<float>(divider_cycles(operation, device, roofs)),
                .has_huge_pages = totals.has_huge_pages};
  if (totals.executions <= 0) return prices;
  const auto alone = roofs.peak(Precision::fp64, 1);
  const auto together = roofs.peak(Precision::fp64, totals.threads);
  if (alone && together)
    prices.crowding =
        static_cast<float>(std::max(1.0, totals.threads * alone->value / together->value));
  if (operation.cost.unit == isa::Unit::repetition)
    prices.repeating =
        static_cast<float>(totals.asked_bytes / totals.executions / string_bytes_per_cycle);
  const auto& [l2, l3, dram] = totals.moved_bytes;
  if (totals.is_untraced && seen.misses > 0) prices.misses = 1;
  if (l2 <= 0) return prices;
  price_moving(operation, totals, seen, device, roofs, prices);
  if (totals.streams) return prices;
  const double misses = l2 / cachesim::line_bytes / (operation.stores ? 2 : 1) / totals.executions;
  prices.misses =
      static_cast<float>(operation.has_one_address()
                             ? std::min(1.0, misses / std::max(seen.misses / seen.executions, 1e-9))
                             : misses);
  prices.beyond = {static_cast<float>(l3 / l2), static_cast<float>(dram / l2)};
  return prices;
}

}  // namespace rafter::coresim
