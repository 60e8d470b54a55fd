#include "analysis/advice/subject.h"

#include <algorithm>

#include "analysis/rates.h"
#include "base/text.h"
#include "model/authorship.h"

namespace rafter::analysis {
namespace {

constexpr double usual_headroom = 1.3;  // of good code, over a bandwidth roof
constexpr double farthest_model = 2.5;

std::optional<Modelled> model_near(const Work& work, double seconds) {
  std::optional<Modelled> model = whole_model(work);
  const double ratio = model ? model->without(Lifted::nothing) / (seconds * concurrency(work)) : 0;
  return ratio < farthest_model && ratio > 1 / farthest_model ? model : std::nullopt;
}

}  // namespace

Subject::Subject(const Setting& common, std::size_t row)
    : setting(common),
      judged(common.findings.rows[row]),
      work(judged.work),
      members(common.findings.parts[row].members),
      uses(uses_of(common.findings.parts[row])),
      seconds(std::max(0.0, work.seconds.value_or(0) - work.system_seconds.value_or(0))),
      model(model_near(work, seconds)),
      least(common.device, common.roofs, work),
      threads(least.threads()),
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

Work Subject::work_in(std::initializer_list<std::string_view> parts) const {
  Work sum;
  for (const Kernel* member : members) {
    const Kernel* function = member;
    while (function->kind != KernelKind::function && function->parent)
      function = &setting.profile.kernels[*function->parent - 1];
    const std::string_view name = Name(function->name).without_parameters();
    if (!function->code.is_users &&
        std::ranges::any_of(parts, [&](std::string_view part) { return has(name, part); }))
      sum += member->self;
  }
  return sum;
}

const Kernel& Subject::user_of(const ObjectUse& use) const {
  const Kernel& user = *std::ranges::max(members, {}, [&](const Kernel* member) {
    const auto own = std::ranges::find(member->uses, use.object, &ObjectUse::object);
    return own == member->uses.end() ? 0 : weight_of(*own);
  });
  return user.kind == KernelKind::inlined && loop_around(user) != nullptr ? *loop_around(user)
                                                                          : user;
}

double Subject::seconds_to_move(const ObjectUse& use) const {
  const bool is_foreseen = use.pattern != Pattern::indirect &&
                           (use.pattern != Pattern::stride || use.stride_bytes <= 256);
  return least.moving(use.moved_bytes, is_foreseen);
}

double Subject::seconds_to_move() const {
  double sum = 0;
  for (const ObjectUse& use : uses) sum += seconds_to_move(use);
  return uses.empty() ? least.moving(moved_bytes(work), !is_mostly_indirect(work)) : sum;
}

double Subject::saved_without(Lifted lifted) const {
  return model ? seconds * std::clamp(1 - model->without(lifted) / model->without(Lifted::nothing),
                                      0.0, 1.0)
               : 0;
}

const Culprit* Subject::culprit(Cause cause) const {
  const Culprit* worst = nullptr;
  for (const Kernel* member : members) {
    const auto found = std::ranges::find(member->culprits, cause, &Culprit::cause);
    if (found != member->culprits.end() &&
        (worst == nullptr || found->thread_seconds > worst->thread_seconds))
      worst = &*found;
  }
  return worst;
}

double Subject::core_seconds() const {
  return model ? seconds - saved_without(Lifted::memory) : least.core();
}

double Subject::memory_seconds() const {
  if (model) return seconds - saved_without(Lifted::core);
  if (judged.verdict.bound == Bound::latency || judged.verdict.bound == Bound::dram) return seconds;
  if (!work.bytes.contains(Level::l2)) return seconds > 2 * least.core() ? seconds : 0;
  // Where the lines take longer than the instructions, they also explain what neither does.
  const double moving = seconds_to_move();
  return std::min(seconds, std::max(usual_headroom * moving,
                                    moving > least.core() ? seconds - least.core() : 0));
}

Advice Subject::advice(std::string id, std::string evidence, std::string change,
                       double saved_seconds, const Kernel& kernel) const {
  const Kernel& where = judged.kernel->caller ? *judged.kernel : kernel;
  return {std::move(id),     std::move(evidence),
          std::move(change), std::clamp(saved_seconds, 0.0, seconds),
          {&where},          std::nullopt,
          where.file,        where.line,
          {judged.kernel}};
}

Advice Subject::advice(std::string id, std::string evidence, std::string change,
                       double saved_seconds, Cause cause) const {
  Advice result =
      advice(std::move(id), std::move(evidence), std::move(change), saved_seconds, *loop);
  if (const Culprit* place = culprit(cause); place != nullptr && place->line > 0 &&
                                             !judged.kernel->caller &&
                                             !is_library_source(place->file))
    std::tie(result.file, result.line) = std::pair(place->file, place->line);
  return result;
}

std::string quoted(const DataObject& object) { return "`" + object.name + "`"; }

}  // namespace rafter::analysis
