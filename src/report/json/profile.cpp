#include "report/json/profile.h"

#include "report/json/causes.h"
#include "report/json/gpu.h"
#include "report/ranks.h"
#include "report/report.h"
#include "report/sweep.h"
#include "report/values.h"

namespace rafter::report {
namespace {

using analysis::Judged;

constexpr int schema = 1;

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

Json run_object(const Run& run) {
  return {{"command", run.command},
          {"exit_status", value(run.exit_status)},
          {"signal", value(run.signal)},
          {"complete", run.complete},
          {"passes", list(run.passes,
                          [](const Pass& pass) -> Json {
                            return {{"name", name_of(pass.kind)}, {"seconds", pass.seconds}};
                          })},
          {"window", run.window_start
                         ? Json{{"start", *run.window_start}, {"end", value(run.window_end)}}
                         : Json()},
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
  if (roof.origin) object[roof.origin == data_sheet ? "source" : "file"] = *roof.origin;
  return object;
}

Json core_object(const Core& core) {
  return {{"misprediction_cycles", core.misprediction_cycles},
          {"forwarding_cycles", core.forwarding_cycles},
          {"vector_forwarding_cycles", core.vector_forwarding_cycles},
          {"conversion_cycles", core.conversion_cycles},
          {"memory_seconds", core.memory_seconds},
          {"near_walk_seconds", core.near_walk_seconds},
          {"far_walk_seconds", core.far_walk_seconds},
          {"misses_in_flight", core.misses_in_flight},
          {"walks_in_flight", core.walks_in_flight},
          {"read_rates",
           {{"L2", core.read_rates[0]}, {"L3", core.read_rates[1]}, {"DRAM", core.read_rates[2]}}}};
}

Json device_object(const Device& device) {
  // The L1 roofs of one width have their own list, so that "roofs" holds one roof per level.
  Json roofs = Json::array();
  Json access_roofs = Json::array();
  Json spec_roofs = Json::array();
  Json other_roofs = Json::array();
  for (const Roof& roof : device.roofs) {
    (roof.specified                                    ? spec_roofs
     : roof.kind == RoofKind::bandwidth && !roof.level ? other_roofs
     : roof.level && roof.operation                    ? access_roofs
                                                       : roofs)
        .push_back(roof_object(roof));
  }
  return {{"name", device.name},
          {"kind", value(device.kind)},
          {"allowed_cpus", device.allowed_cpus > 0 ? Json(device.allowed_cpus) : Json()},
          {"copies", device.copies},
          {"crowding", value(device.crowding)},
          {"units", value(device.units)},
          {"clock", value(device.clock_hz)},
          {"caches", list(device.caches,
                          [](const Cache& cache) -> Json {
                            return {{"level", value(cache.level)},
                                    {"size", cache.size_bytes},
                                    {"ways", cache.ways},
                                    {"line_size", cache.line_bytes},
                                    {"victim", cache.victim}};
                          })},
          {"roofs", roofs},
          {"access_roofs", access_roofs},
          {"spec_roofs", spec_roofs},
          {"other_roofs", other_roofs},
          {"issue_width", value(device.issue_width)},
          {"core", device.core ? core_object(*device.core) : Json()},
          {"saturation_bytes", value(device.saturation_bytes)},
          {"launch_seconds", value(device.launch_seconds)},
          {"links", list(device.links,
                         [](const NodeLink& link) -> Json {
                           return {{"from", link.from},
                                   {"to", link.to},
                                   {"bandwidth", link.bandwidth},
                                   {"latency_seconds", link.latency_seconds}};
                         })},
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
  object["caller"] = value(kernel.caller);
  object["busiest_unit"] = value(kernel.code.busiest_unit);
  object["carried_trips"] = value(kernel.code.carried_trips);
  object["parameters"] = kernel.parameters;
  object["launches"] = list(kernel.launches, [](const Launches& launches) -> Json {
    return {{"grid", launches.grid},
            {"block", launches.block},
            {"count", value(launches.count)},
            {"seconds", value(launches.seconds)}};
  });
  object["source"] = list(kernel.source, [](const SourceLine& line) -> Json {
    return {{"file", line.file},
            {"line", line.line},
            {"text", value(line.text)},
            {"seconds", value(line.seconds)},
            {"flops", value(line.flops)},
            {"bytes", value(line.bytes)},
            {"misses", value(line.misses)},
            {"mispredictions", value(line.mispredictions)}};
  });
  object["assembly"] = list(kernel.assembly, [](const AssemblyLine& line) -> Json {
    return {{"offset", line.offset},
            {"text", line.text},
            {"executions", value(line.executions)},
            {"seconds", value(line.seconds)},
            {"flops", value(line.flops)},
            {"bytes", value(line.bytes)},
            {"misses", value(line.misses)},
            {"mispredictions", value(line.mispredictions)}};
  });
  return object;
}

}  // namespace

Json profile_json(const Profile& profile, const analysis::Findings& findings,
                  const analysis::ResourceGroups& groups) {
  Json root{{"schema", schema},
            {"run", run_object(profile.run)},
            {"devices", list(profile.devices, device_object)},
            {"imports", profile.imports},
            {"total", with_evidence(with_work(Json::object(), findings.total), profile.evidence)},
            {"kernels", list(findings.kernels, kernel_object)},
            {"table", list(findings.rows, [](const Judged& row) {
               return with_work({{"kernel", row.kernel->id}}, row);
             })}};
  add_ranks(profile, findings, root);
  add_gpus(profile, root);
  add_objects(profile, findings, root);
  add_advice(profile, findings, root);
  root["operators"] =
      list(analysis::gpu_operators(profile, findings), [](const auto& each) -> Json {
        return {{"name", each.first}, {"gpu_seconds", each.second}};
      });
  add_sweep(profile, findings, groups, root);
  root["warnings"] = list(findings.warnings, [](const Warning& warning) -> Json {
    return {{"id", warning.id}, {"text", warning.text}};
  });
  return root;
}

std::string json(const Profile& profile, bool with_callers,
                 const analysis::ResourceGroups& groups) {
  const analysis::Findings findings = analysis::examine(profile);
  Json root = profile_json(profile, findings, groups);
  add_timeline(profile, findings, root);
  if (with_callers) {
    root["callers"] = list(profile.callers, [&](const CallNode& node) {
      return with_work({{"id", node.id},
                        {"parent", value(node.parent)},
                        {"name", node.name},
                        {"module", value(node.module)},
                        {"file", value(node.file)},
                        {"line", value(node.line)},
                        {"device", node.device},
                        {"gpu_seconds", findings.gpu_seconds[node.id - 1]},
                        {"self_seconds", value(node.self.seconds)}},
                       findings.callers[node.id - 1]);
    });
  }
  return printed(root);
}

}  // namespace rafter::report
