#include "report/values.h"

#include <cmath>

#include "analysis/advice/advice.h"
#include "analysis/rates.h"

namespace rafter::report {
namespace {

void add_counts(Json& object, const Work& work) {
  object["instructions"] = value(work.instructions);
  object["cycles"] = value(work.cycles);
  object["joules"] = value(work.joules);
  object["active_lanes"] = work.lane_instructions && work.instructions > 0
                               ? Json(*work.lane_instructions / *work.instructions)
                               : Json();
  Json& intensity = object["intensity"] = Json::object();
  for (const auto& [level, moved] : work.bytes) {
    if (moved > 0) intensity[name_of(level)] = value(analysis::intensity(work, level));
  }
  object["flops"] = nullptr;
  if (work.flops && !work.only_rates) {
    object["flops"] = Json::object();
    for (const auto& [precision, flops] : *work.flops) {
      object["flops"][name_of(precision)] = value(flops);
    }
  }
  Json& bytes = object["bytes"];
  for (const Level level : {Level::l1, Level::l2, Level::l3, Level::dram}) {
    bytes[name_of(level)] = nullptr;
  }
  for (const auto& [level, moved] : work.bytes)
    bytes[name_of(level)] = work.only_rates ? Json() : value(moved);
  Json& errors = object["bytes_error"];
  for (const Level level : {Level::l2, Level::l3, Level::dram})
    errors[name_of(level)] = value(analysis::bytes_error(work, level));
}

void add_account(Json& object, const analysis::Judged& judged) {
  const std::optional<analysis::Account>& account = judged.account;
  object["modelled_seconds"] = account ? Json(account->modelled_seconds()) : Json();
  object["account"] = nullptr;
  for (const auto& [cause, seconds] : account ? account->parts : std::map<Cause, double>())
    object["account"][name_of(cause)] = seconds;
  object["unexplained_seconds"] = account ? value(account->unexplained) : Json();
  object["cause"] = account ? value(account->cause()) : Json();
  Json& wasted = object["wasted_bytes"];
  if (const auto model = analysis::whole_model(judged.work)) {
    for (std::size_t index = 0; const Level level : {Level::l2, Level::l3, Level::dram}) {
      const double bytes = std::round(model->wasted_bytes.at(index++));
      wasted[name_of(level)] = judged.work.bytes.contains(level) ? value(bytes) : Json();
    }
  }
  object["integer_operations"] = value(judged.work.integer_operations);
  object["branches"] = value(judged.work.branches);
  object["mispredictions"] = account ? value(account->mispredictions) : Json();
  object["tlb_misses"] = account ? value(account->tlb_misses) : Json();
}

}  // namespace

Json with_work(Json object, const analysis::Judged& judged) {
  const Work& work = judged.work;
  object["bound"] = value(judged.verdict.bound_name());
  object["headroom"] = value(judged.verdict.headroom);
  object["mix_headroom"] = value(judged.verdict.mix_headroom);
  object["above_roof"] = judged.verdict.above_roof;
  object["at_roof"] = analysis::is_at_roof(judged);
  object["joinable"] = judged.joinable;
  object["flops_per_second"] = value(judged.flop_rate());
  object["seconds"] = value(work.seconds);
  object["thread_seconds"] = value(work.thread_seconds);
  object["system_seconds"] = value(work.system_seconds);
  object["waiting_seconds"] = value(work.waiting_seconds);
  object["blocked_seconds"] = value(work.blocked_seconds);
  object["page_faults"] = value(work.page_faults);
  object["samples"] = value(work.samples);
  object["seconds_error"] = value(analysis::time_error(work));
  add_counts(object, work);
  object["vectorised"] = value(analysis::vectorised_share(work));
  add_account(object, judged);
  object["latency_seconds"] = value(judged.latency_seconds);
  Json& method = object["method"];
  method = {{"seconds", value(work.method.seconds)}, {"flops", value(work.method.flops)}};
  for (const auto& [level, how] : work.method.bytes) method[name_of(level)] = value(how);
  if (judged.account) method["account"] = name_of(Method::modelled);
  if (judged.latency_seconds)
    method["latency"] = name_of(work.sampled_loads ? Method::counter : Method::modelled);
  return object;
}

}  // namespace rafter::report
