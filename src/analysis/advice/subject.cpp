#include "analysis/advice/subject.h"

#include <algorithm>

#include "analysis/rates.h"

namespace rafter::analysis {
namespace {

// No clock is measured. A core starts two scalar additions a cycle, and some four instructions.
constexpr double instructions_per_addition = 2;
constexpr double usual_headroom = 1.3;  // of good code, over a bandwidth roof
constexpr double lines_in_flight = 8;   // when no prefetcher can tell the next address

double latency_of(const Device& device, Level level) {
  const auto found = std::ranges::find(device.latencies, level, &Latency::level);
  return found == device.latencies.end() ? 0 : found->seconds;
}

}  // namespace

Subject::Subject(const Setting& common, std::size_t row)
    : setting(common),
      judged(common.findings.rows[row]),
      work(judged.work),
      members(common.findings.parts[row].members),
      uses(uses_of(common.findings.parts[row])),
      seconds(std::max(0.0, work.seconds.value_or(0) - work.system_seconds.value_or(0))),
      threads(std::min<double>(concurrency(work), most_threads(common.device))),
      loop(judged.kernel) {
  std::map<const Kernel*, double> flops;
  for (const Kernel* member : members) {
    const Kernel* around = member->kind == KernelKind::loop ? member : loop_around(*member);
    const bool is_own = std::ranges::count(members, around) != 0;
    flops[is_own ? around : judged.kernel] +=
        total_flops(member->self).value_or(0) + 1e-6 * member->self.instructions.value_or(0);
  }
  if (!flops.empty())
    loop =
        std::ranges::max_element(flops, {}, [](const auto& entry) { return entry.second; })->first;
}

const Kernel* Subject::loop_around(const Kernel& kernel) const {
  for (const Kernel* above = &kernel; above->parent;) {
    above = &setting.profile.kernels[*above->parent - 1];
    if (above->kind == KernelKind::loop) return above;
  }
  return nullptr;
}

const Kernel& Subject::user_of(const ObjectUse& use) const {
  const Kernel& user = *std::ranges::max(members, {}, [&](const Kernel* member) {
    const auto own = std::ranges::find(member->uses, use.object, &ObjectUse::object);
    return own == member->uses.end() ? 0 : weight_of(*own);
  });
  return user.kind == KernelKind::inlined && loop_around(user) != nullptr ? *loop_around(user)
                                                                          : user;
}

double Subject::core_seconds() const {
  const auto additions = setting.roofs.of_class({Operation::add, Precision::fp64, 0}, threads);
  const double to_issue =
      additions ? work.instructions.value_or(0) / (instructions_per_addition * additions->value)
                : 0;
  return std::max(to_issue, Judge(setting.device).core_seconds(work));
}

double Subject::seconds_to_move(const ObjectUse& use) const {
  const bool is_foreseen = use.pattern != Pattern::indirect &&
                           (use.pattern != Pattern::stride || use.stride_bytes <= 256);
  double sum = 0;
  double beyond = 0;
  for (const Level level : {Level::dram, Level::l3, Level::l2}) {
    const double bytes = std::max(0.0, bytes_at(use, level) - beyond);
    beyond += bytes;
    const auto roof = setting.roofs.bandwidth(level, threads);
    const double waiting =
        is_foreseen ? 0
                    : bytes / 64 * latency_of(setting.device, level) / lines_in_flight / threads;
    sum += std::max(roof ? bytes / roof->value : 0, waiting);
  }
  return sum;
}

double Subject::seconds_to_move() const {
  double sum = 0;
  for (const ObjectUse& use : uses) sum += seconds_to_move(use);
  if (!uses.empty() || !work.bytes.contains(Level::l2)) return sum;
  const auto moved = [&](Level level) {
    return work.bytes.contains(level) ? work.bytes.at(level) : 0;
  };
  const bool is_indirect = 2 * work.indirect_bytes.value_or(0) > moved(Level::l2);
  return seconds_to_move({.moved_bytes = {moved(Level::l2), moved(Level::l3), moved(Level::dram)},
                          .pattern = is_indirect ? Pattern::indirect : Pattern::unit});
}

double Subject::memory_seconds() const {
  if (judged.verdict.bound == "latency" || judged.verdict.bound == "DRAM") return seconds;
  if (!work.bytes.contains(Level::l2)) return seconds > 2 * core_seconds() ? seconds : 0;
  // Where the lines take longer than the instructions, they also explain what neither does.
  const double moving = seconds_to_move();
  return std::min(seconds, std::max(usual_headroom * moving,
                                    moving > core_seconds() ? seconds - core_seconds() : 0));
}

Advice Subject::advice(std::string id, std::string evidence, std::string change,
                       double saved_seconds, const Kernel& where) const {
  return {std::move(id),     std::move(evidence),
          std::move(change), std::clamp(saved_seconds, 0.0, seconds),
          {&where},          std::nullopt,
          where.file,        where.line,
          {judged.kernel}};
}

std::string quoted(const DataObject& object) { return "`" + object.name + "`"; }

}  // namespace rafter::analysis
