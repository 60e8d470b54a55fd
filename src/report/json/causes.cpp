#include "report/json/causes.h"

#include <fmt/format.h>

#include <set>

#include "analysis/objects.h"
#include "analysis/timeline.h"
#include "report/advice.h"

namespace rafter::report {
namespace {

Json with_use(Json object, const analysis::ShownUse& use, const DataObject& of) {
  for (const Level level : {Level::l1, Level::l2, Level::l3, Level::dram})
    object["bytes"][name_of(level)] =
        use.bytes.contains(level) ? value(std::round(use.bytes.at(level))) : Json();
  object["loaded_bytes"] = value(std::round(use.loaded_bytes));
  object["stored_bytes"] = value(std::round(use.stored_bytes));
  object["remote_bytes"] = value(use.remote_bytes);
  object["pattern"] = use.pattern == Pattern::unknown ? Json() : value(use.pattern);
  object["stride_bytes"] = use.pattern == Pattern::stride ? Json(use.stride_bytes) : Json();
  if (!is_on_device(of.kind)) return object;
  const DeviceUse& device = use.device;
  object.update({{"sectors", value(device.sectors)},
                 {"ideal_sectors", value(device.ideal_sectors)},
                 {"wavefronts", value(device.wavefronts)},
                 {"ideal_wavefronts", value(device.ideal_wavefronts)},
                 {"stall_share", value(device.stall_share)},
                 {"blame_share", value(device.blame_share)},
                 {"host_name", value(of.host_name)}});
  return object;
}

Json object_of(const DataObject& object, const analysis::ObjectTotal& total) {
  Json result = with_use({{"id", total.use.object + 1},
                          {"name", object.name},
                          {"kind", value(object.kind)},
                          {"size", value(object.size_bytes)},
                          {"module", value(object.module)},
                          {"file", value(object.file)},
                          {"line", value(object.line)},
                          {"allocations", value(object.allocations)},
                          {"allocated_bytes", value(object.allocated_bytes)}},
                         total.use, object);
  result["method"] = {
      {"L1", "sampled"}, {"L2", "simulated"}, {"L3", "simulated"}, {"DRAM", "simulated"}};
  if (is_on_device(object.kind)) result["method"] = {{"L1", name_of(Method::counter)}};
  result["nodes"] = nullptr;
  for (const auto& [node, share] : object.share_by_node)
    result["nodes"][std::to_string(node)] = share;
  result["kernels"] = list(total.by_row, [&](const auto& part) {
    return with_use({{"kernel", part.first->id}, {"name", part.first->name}}, part.second, object);
  });
  return result;
}

Json advice_object(const Profile& profile, const analysis::Advice& advice) {
  return {{"id", advice.id},
          {"text", fmt::format("{}: {} {}", place_of(advice), advice.evidence, advice.change)},
          {"evidence", advice.evidence},
          {"change", advice.change},
          {"saves_seconds", advice.saved_seconds},
          {"method", name_of(Method::modelled)},
          {"kernel", advice.kernels.front()->id},
          {"object", advice.object ? Json(profile.objects[*advice.object].name) : Json()},
          {"file", value(advice.file)},
          {"line", value(advice.line)}};
}

}  // namespace

void add_objects(const Profile& profile, const analysis::Findings& findings, Json& root) {
  const std::vector<analysis::Uses> uses = analysis::inclusive_uses(profile);
  for (std::size_t index = 0; index < uses.size(); ++index) {
    root["kernels"][index]["objects"] = list(uses[index], [&](const ObjectUse& use) {
      const DataObject& object = profile.objects[use.object];
      return with_use({{"id", use.object + 1}, {"name", object.name}},
                      analysis::shown_use(use, object, findings.kernels[index].work), object);
    });
  }
  root["objects"] = list(analysis::object_totals(profile, findings.parts),
                         [&](const analysis::ObjectTotal& total) {
                           return object_of(profile.objects[total.use.object], total);
                         });
  root["threads"] = list(profile.threads, [](const ThreadTraffic& thread) -> Json {
    return {{"dram_bytes", value(thread.dram_bytes)},
            {"remote_share", thread.remote_bytes && thread.dram_bytes > 0
                                 ? Json(*thread.remote_bytes / thread.dram_bytes)
                                 : Json()}};
  });
}

// A kernel has the advice of the kernels under it, as it has their work.
void add_advice(const Profile& profile, const analysis::Findings& findings, Json& root) {
  const std::vector<analysis::Advice> all = analysis::advise(profile, findings);
  for (Json& kernel : root["kernels"]) kernel["advice"] = Json::array();
  for (const analysis::Advice& advice : all) {
    std::set<int> ids;
    for (const Kernel* kernel : advice.kernels) {
      for (std::optional<int> id = kernel->id; id; id = profile.kernels[*id - 1].parent)
        ids.insert(*id);
    }
    for (const int id : ids)
      root["kernels"][id - 1]["advice"].push_back(advice_object(profile, advice));
  }
  root["fix_first"] = list(analysis::fix_first(all), [&](const analysis::Advice& advice) {
    return advice_object(profile, advice);
  });
}

void add_timeline(const Profile& profile, const analysis::Findings& findings, Json& root) {
  const analysis::Timeline timeline = analysis::timeline_of(profile, findings);
  root["timeline"] = list(timeline.moments, [](const analysis::Moment& moment) {
    const Kernel* kernel = moment.judged.kernel;
    return with_work({{"thread", moment.window->thread},
                      {"start", moment.window->start},
                      {"end", moment.window->end},
                      {"phase", moment.phase},
                      {"kernel", kernel != nullptr ? Json(kernel->id) : Json()}},
                     moment.judged);
  });
  root["phases"] = phases_json(timeline);
}

Json phases_json(const analysis::Timeline& timeline) {
  return list(timeline.phases, [](const analysis::Phase& phase) {
    const Json kernels = list(phase.rows, [](const auto& row) -> Json {
      return {{"kernel", row.first->id}, {"name", row.first->name}, {"share", row.second}};
    });
    return with_work({{"phase", phase.number},
                      {"visits", phase.visits},
                      {"threads", phase.threads},
                      {"imbalance", phase.imbalance},
                      {"kernels", kernels}},
                     phase.judged);
  });
}

}  // namespace rafter::report
