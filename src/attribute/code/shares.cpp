#include "attribute/code/shares.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace rafter::attribute {

WorkShare WorkShare::between(const Work& part, const Work& whole) {
  const auto ratio = [&](const auto& figure, double otherwise) {
    const std::optional<double> all = std::invoke(figure, whole);
    return all > 0 ? std::min(std::invoke(figure, part).value_or(0) / *all, 1.0) : otherwise;
  };
  const auto asked = [](const Work& work) {
    return work.bytes.contains(Level::l1) ? std::optional(work.bytes.at(Level::l1)) : std::nullopt;
  };
  const double instructions = ratio(&Work::instructions, ratio(&Work::seconds, 0));
  return {ratio(&Work::seconds, instructions),
          ratio(&Work::waiting_seconds, instructions),
          ratio(&Work::blocked_seconds, instructions),
          ratio(&Work::page_faults, instructions),
          instructions,
          ratio(total_flops, instructions),
          ratio(asked, instructions)};
}

WorkShare& WorkShare::operator-=(const WorkShare& part) {
  for (const auto share :
       {&WorkShare::seconds, &WorkShare::waiting, &WorkShare::blocked, &WorkShare::faults,
        &WorkShare::instructions, &WorkShare::flops, &WorkShare::bytes}) {
    constexpr double rounding = 1e-12;
    this->*share = this->*share - part.*share > rounding ? this->*share - part.*share : 0;
  }
  return *this;
}

Work part_of(Work work, const WorkShare& share) {
  const auto scale = [&](double by, auto... figures) {
    ((work.*figures = work.*figures ? std::optional(*(work.*figures) * by) : std::nullopt), ...);
  };
  scale(share.seconds, &Work::seconds, &Work::thread_seconds, &Work::system_seconds, &Work::samples,
        &Work::doubtful_seconds, &Work::cycles, &Work::joules);
  scale(share.waiting, &Work::waiting_seconds);
  scale(share.blocked, &Work::blocked_seconds);
  scale(share.faults, &Work::page_faults);
  scale(share.instructions, &Work::instructions, &Work::busiest_instructions, &Work::branches,
        &Work::integer_operations);
  scale(share.bytes, &Work::indirect_bytes, &Work::loads, &Work::l1_misses, &Work::l2_misses,
        &Work::l3_misses, &Work::sampled_loads, &Work::sampled_load_cycles);
  if (work.modelled) work.modelled->add(std::exchange(*work.modelled, {}), share.instructions);
  if (work.flops) {
    for (auto& [precision, flops] : *work.flops)
      flops *= precision == Precision::int8 ? share.instructions : share.flops;
  }
  for (auto& [kind, done] : work.mix) {
    const double by = kind.operation >= Operation::load   ? share.bytes
                      : kind.precision == Precision::int8 ? share.instructions
                                                          : share.flops;
    done = {by * done.instructions, by * done.amount};
  }
  for (auto& [level, bytes] : work.bytes) bytes *= share.bytes;
  for (auto& [level, estimate] : work.estimates)
    estimate = {share.bytes * estimate.bytes, share.bytes * estimate.error};
  return work;
}

void set_count_method(Work& work, Method method) {
  work.method.flops = work.method.bytes[Level::l1] = method;
  for (auto& [level, of_level] : work.method.bytes) {
    if (method == Method::sampled) of_level = method;
  }
}

}  // namespace rafter::attribute
