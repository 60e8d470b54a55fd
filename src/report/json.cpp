#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/findings.h"
#include "analysis/rates.h"
#include "model/names.h"
#include "report/report.h"

namespace rafter::report {
namespace {

using Json = nlohmann::ordered_json;
using analysis::Judged;

constexpr int schema = 1;

Json value(Named auto known) { return name_of(known); }
Json value(const std::string& known) { return known; }
Json value(int known) { return known; }
// Counts print with every digit, and without a fraction.
Json value(double known) {
  return known == std::floor(known) && known < 9e18 ? Json(static_cast<std::int64_t>(known))
                                                    : Json(known);
}
template <class Value>
Json value(const std::optional<Value>& figure) {
  return figure ? value(*figure) : Json();
}

template <class Item>
Json list(const std::vector<Item>& items, const auto& convert) {
  Json result = Json::array();
  for (const Item& item : items) result.push_back(convert(item));
  return result;
}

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
}

Json with_evidence(Json object, const Evidence& evidence) {
  Json& origins = object["origins"] = Json::object();
  for (const Origin& origin : evidence.origins) {
    origins[origin.figure] = {{"file", origin.file.empty() ? Json() : Json(origin.file)},
                              {"formula", origin.formula},
                              {"socket_wide", origin.socket_wide}};
  }
  // Looking up each new name would take quadratic time.
  auto& counters = (object["counters"] = Json::object()).get_ref<Json::object_t&>();
  for (const auto& [name, count] : evidence.counters) counters.emplace_back(name, value(count));
  return object;
}

Json with_work(Json object, const Judged& judged) {
  const Work& work = judged.work;
  object["bound"] = value(judged.verdict.bound);
  object["headroom"] = value(judged.verdict.headroom);
  object["mix_headroom"] = value(judged.verdict.mix_headroom);
  object["above_roof"] = judged.verdict.above_roof;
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
  Json& method = object["method"];
  method = {{"seconds", value(work.method.seconds)}, {"flops", value(work.method.flops)}};
  for (const auto& [level, how] : work.method.bytes) method[name_of(level)] = value(how);
  return object;
}

Json run_object(const Run& run) {
  return {{"command", run.command},
          {"exit_status", value(run.exit_status)},
          {"signal", value(run.signal)},
          {"complete", run.complete},
          {"passes", list(run.passes,
                          [](const Pass& pass) -> Json {
                            return {{"name", pass.name}, {"seconds", pass.seconds}};
                          })},
          {"threads", value(run.threads)},
          {"footprint_bytes", value(run.footprint_bytes)}};
}

Json roof_object(const Roof& roof) {
  Json object{{"name", roof.name}, {"kind", value(roof.kind)}};
  if (roof.precision) object["precision"] = value(roof.precision);
  if (roof.level) object["level"] = value(roof.level);
  if (roof.operation) object.update({{"operation", value(roof.operation)}, {"bits", roof.bits}});
  object.update(
      {{"threads", roof.threads > 0 ? Json(roof.threads) : Json()}, {"value", roof.value}});
  if (roof.origin) object["file"] = *roof.origin;
  return object;
}

Json device_object(const Device& device) {
  // The L1 roofs of one width have their own list, so that "roofs" holds one roof per level.
  Json roofs = Json::array();
  Json access_roofs = Json::array();
  Json spec_roofs = Json::array();
  for (const Roof& roof : device.roofs) {
    (roof.specified                 ? spec_roofs
     : roof.level && roof.operation ? access_roofs
                                    : roofs)
        .push_back(roof_object(roof));
  }
  return {{"name", device.name},
          {"kind", value(device.kind)},
          {"allowed_cpus", device.allowed_cpus > 0 ? Json(device.allowed_cpus) : Json()},
          {"units", value(device.units)},
          {"clock", value(device.clock_hz)},
          {"caches", list(device.caches,
                          [](const Cache& cache) -> Json {
                            return {{"level", value(cache.level)},
                                    {"size", cache.size_bytes},
                                    {"ways", cache.ways},
                                    {"line_size", cache.line_bytes}};
                          })},
          {"roofs", roofs},
          {"access_roofs", access_roofs},
          {"spec_roofs", spec_roofs},
          {"latencies", list(device.latencies, [](const Latency& latency) -> Json {
             return {{"level", value(latency.level)}, {"seconds", latency.seconds}};
           })}};
}

Json kernel_object(const Judged& judged) {
  const Kernel& kernel = *judged.kernel;
  Json object = with_work({{"id", kernel.id},
                           {"parent", value(kernel.parent)},
                           {"name", kernel.name},
                           {"kind", value(kernel.kind)},
                           {"device", kernel.device},
                           {"module", value(kernel.module)},
                           {"threads", value(kernel.threads)},
                           {"file", value(kernel.file)},
                           {"line", value(kernel.line)},
                           {"calls", value(kernel.calls)},
                           {"trips", value(kernel.trips)},
                           {"self_seconds", value(kernel.self.seconds)}},
                          judged);
  object = with_evidence(std::move(object), kernel.evidence);
  object["parameters"] = kernel.parameters;
  object["launches"] = list(kernel.launches, [](const Launches& launches) -> Json {
    return {{"grid", launches.grid},
            {"block", launches.block},
            {"count", value(launches.count)},
            {"seconds", value(launches.seconds)}};
  });
  object["objects"] = object["advice"] = Json::array();
  object["source"] = list(kernel.source, [](const SourceLine& line) -> Json {
    return {{"file", line.file},
            {"line", line.line},
            {"text", value(line.text)},
            {"seconds", value(line.seconds)}};
  });
  object["assembly"] = list(kernel.assembly, [](const AssemblyLine& line) -> Json {
    return {{"offset", line.offset},
            {"text", line.text},
            {"executions", value(line.executions)},
            {"seconds", value(line.seconds)}};
  });
  return object;
}

}  // namespace

std::string json(const Profile& profile, bool with_callers) {
  const analysis::Findings findings = analysis::examine(profile);
  Json root{{"schema", schema},
            {"run", run_object(profile.run)},
            {"devices", list(profile.devices, device_object)},
            {"imports", profile.imports},
            {"total", with_evidence(with_work(Json::object(), findings.total), profile.evidence)},
            {"kernels", list(findings.kernels, kernel_object)},
            {"table", list(findings.rows, [](const Judged& row) {
               return with_work({{"kernel", row.kernel->id}}, row);
             })}};
  if (with_callers) {
    root["callers"] = list(profile.callers, [&](const CallNode& node) {
      return with_work({{"id", node.id},
                        {"parent", value(node.parent)},
                        {"name", node.name},
                        {"module", value(node.module)},
                        {"file", value(node.file)},
                        {"line", value(node.line)},
                        {"self_seconds", value(node.self.seconds)}},
                       findings.callers[node.id - 1]);
    });
  }
  for (const char* name : {"objects", "timeline", "saturation"}) root[name] = Json::array();
  root["warnings"] = list(findings.warnings, [](const Warning& warning) -> Json {
    return {{"id", warning.id}, {"text", warning.text}};
  });
  return root.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace rafter::report
