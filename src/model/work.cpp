#include "model/work.h"

#include <algorithm>

namespace rafter {
namespace {

constexpr double widest_error = 0.75;
constexpr double negligible_share_of_l1 = 0.02;

Estimate estimate_at(const Work& work, Level level) {
  if (const auto found = work.estimates.find(level); found != work.estimates.end())
    return found->second;
  const auto known = work.bytes.find(level);
  return {known != work.bytes.end() ? known->second : 0};
}

void add_estimates(Work& sum, const Work& part) {
  for (const auto& [level, estimate] : part.estimates)
    sum.estimates.try_emplace(level, estimate_at(sum, level));
  for (auto& [level, estimate] : sum.estimates) {
    const Estimate more = estimate_at(part, level);
    estimate = {estimate.bytes + more.bytes, estimate.error + more.error};
  }
}

}  // namespace

std::array<double, 3> served_bytes(const std::array<double, 3>& moved) {
  const auto [l2, l3, dram] = moved;
  return {std::max(0.0, l2 - std::max(l3, dram)), std::max(0.0, l3 - dram), dram};
}

std::optional<double> total_flops(const Work& work) {
  if (!work.flops) return std::nullopt;
  double sum = 0;
  for (const auto& [precision, flops] : *work.flops) {
    if (precision != Precision::int8) sum += flops;
  }
  return sum;
}

void settle_bytes(Work& work) {
  const double negligible = negligible_share_of_l1 * estimate_at(work, Level::l1).bytes;
  for (const auto& [level, estimate] : work.estimates) {
    if (estimate.error <= std::max(widest_error * estimate.bytes, negligible)) {
      work.bytes[level] = estimate.bytes;
    } else {
      work.bytes.erase(level);
    }
  }
}

Work& operator+=(Work& sum, const Work& part) {
  for (const auto figure :
       {&Work::seconds,         &Work::thread_seconds,     &Work::system_seconds,
        &Work::waiting_seconds, &Work::blocked_seconds,    &Work::page_faults,
        &Work::samples,         &Work::instructions,       &Work::indirect_bytes,
        &Work::cycles,          &Work::lane_instructions,  &Work::joules,
        &Work::branches,        &Work::integer_operations, &Work::busiest_instructions,
        &Work::loads,           &Work::l1_misses,          &Work::l2_misses,
        &Work::l3_misses,       &Work::sampled_loads,      &Work::sampled_load_cycles,
        &Work::doubtful_seconds}) {
    add_known(sum.*figure, part.*figure);
  }
  if (part.modelled) (sum.modelled ? *sum.modelled : sum.modelled.emplace()).add(*part.modelled);
  sum.only_rates = sum.only_rates || part.only_rates;
  if (part.flops) {
    if (!sum.flops) sum.flops.emplace();
    for (const auto& [precision, flops] : *part.flops) (*sum.flops)[precision] += flops;
  }
  add_estimates(sum, part);
  for (const auto& [level, bytes] : part.bytes) sum.bytes[level] += bytes;
  settle_bytes(sum);
  for (const auto& [kind, work] : part.mix) {
    sum.mix[kind].instructions += work.instructions;
    sum.mix[kind].amount += work.amount;
  }
  if (!sum.method.seconds) sum.method.seconds = part.method.seconds;
  if (!sum.method.flops) sum.method.flops = part.method.flops;
  sum.method.bytes.insert(part.method.bytes.begin(), part.method.bytes.end());
  return sum;
}

Work scaled_counts(const Work& work, double times) {
  Work scaled = work;
  scaled.seconds.reset();
  scaled.doubtful_seconds.reset();
  scaled.joules.reset();
  scaled.method.seconds.reset();
  for (const auto figure : {&Work::instructions, &Work::lane_instructions, &Work::cycles}) {
    if (scaled.*figure) *(scaled.*figure) *= times;
  }
  for (auto& [level, bytes] : scaled.bytes) bytes *= times;
  for (auto& [level, estimate] : scaled.estimates)
    estimate = {estimate.bytes * times, estimate.error * times};
  for (auto& [kind, done] : scaled.mix) done.amount *= times;
  if (!scaled.flops) return scaled;
  for (auto& [precision, flops] : *scaled.flops) flops *= times;
  return scaled;
}

}  // namespace rafter
