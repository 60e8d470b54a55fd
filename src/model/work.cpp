#include "model/work.h"

namespace rafter {

Work& operator+=(Work& sum, const Work& part) {
  for (const auto figure :
       {&Work::seconds, &Work::thread_seconds, &Work::system_seconds, &Work::waiting_seconds,
        &Work::blocked_seconds, &Work::page_faults, &Work::samples, &Work::instructions,
        &Work::indirect_bytes, &Work::cycles, &Work::lane_instructions, &Work::joules,
        &Work::busiest_instructions, &Work::loads, &Work::l1_misses, &Work::l2_misses,
        &Work::l3_misses, &Work::sampled_loads, &Work::sampled_load_cycles}) {
    add_known(sum.*figure, part.*figure);
  }
  sum.only_rates = sum.only_rates || part.only_rates;
  if (part.flops) {
    if (!sum.flops) sum.flops.emplace();
    for (const auto& [precision, flops] : *part.flops) (*sum.flops)[precision] += flops;
  }
  for (const auto& [level, bytes] : part.bytes) sum.bytes[level] += bytes;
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
  scaled.joules.reset();
  scaled.method.seconds.reset();
  for (const auto figure : {&Work::instructions, &Work::lane_instructions, &Work::cycles}) {
    if (scaled.*figure) *(scaled.*figure) *= times;
  }
  for (auto& [level, bytes] : scaled.bytes) bytes *= times;
  for (auto& [kind, done] : scaled.mix) done.amount *= times;
  if (!scaled.flops) return scaled;
  for (auto& [precision, flops] : *scaled.flops) flops *= times;
  return scaled;
}

}  // namespace rafter
