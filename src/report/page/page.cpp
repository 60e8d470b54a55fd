#include "report/page/page.h"

#include <fmt/format.h>

#include <set>

#include "analysis/rates.h"
#include "analysis/timeline.h"
#include "base/privacy.h"
#include "report/json/causes.h"
#include "report/json/profile.h"
#include "report/names.h"
#include "report/table.h"

extern "C" const char rafter_page_script[];
extern "C" const char rafter_page_style[];

namespace rafter::report {
namespace {

using analysis::Judged;

// Also drops the members that the page never reads.
void drop_unknown(Json& json) {
  static const std::set<std::string> unused{
      "counters",        "origins",     "thread_seconds", "system_seconds", "waiting_seconds",
      "blocked_seconds", "page_faults", "samples",        "seconds_error",  "instructions",
      "joinable",        "above_roof",  "launches",       "loaded_bytes",   "stored_bytes",
      "module",          "trips",       "bytes_error"};
  if (json.is_object()) {
    Json kept = Json::object();
    for (auto& [name, member] : json.get_ref<Json::object_t&>()) {
      if (!member.is_null() && !unused.contains(name))
        kept.get_ref<Json::object_t&>().emplace_back(name, std::move(member));
    }
    json = std::move(kept);
  }
  if (!json.is_structured()) return;
  for (Json& member : json) drop_unknown(member);
}

Json roofs_for(const Work& work, const Device& device, double threads) {
  const analysis::Roofs roofs(device);
  const bool has_flops = does_arithmetic(work);
  const Precision precision =
      has_flops ? analysis::main_precision(work).value_or(Precision::fp64) : Precision::fp64;
  Json result{{"precision", has_flops ? Json(name_of(precision)) : Json()},
              {"threads", value(std::round(threads))},
              {"bandwidths", Json::object()}};
  if (const auto peak = roofs.peak(precision, threads)) result["peak"] = peak->value;
  if (const double seconds = analysis::LeastTimes(device, roofs, work).compute();
      has_flops && seconds > 0 && device.kind == DeviceKind::cpu)
    result["mix"] = *analysis::total_flops(work) / seconds;
  for (const Level level : {Level::l1, Level::l2, Level::l3, Level::hbm, Level::dram}) {
    if (const auto roof = roofs.bandwidth(level, threads))
      result["bandwidths"][name_of(level)] = roof->value;
  }
  return result;
}

void add_roofs(const Profile& profile, const std::vector<Judged>& all, Json& objects) {
  for (std::size_t index = 0; index < all.size(); ++index) {
    const auto device = static_cast<std::size_t>(all[index].kernel->device);
    if (device >= profile.devices.size() || !all[index].flop_rate()) continue;
    objects[index]["roofs"] =
        roofs_for(all[index].work, profile.devices[device],
                  std::min<double>(analysis::concurrency(all[index].work),
                                   analysis::most_threads(profile.devices[device])));
  }
}

// In columns and with few digits, because there may be very many.
Json windows_of(const Profile& profile, const analysis::Timeline& timeline) {
  const Level level = profile.total.bytes.contains(Level::dram) ? Level::dram : Level::l1;
  Json windows{{"level", name_of(level)}};
  const auto add = [&](const char* name, int digits, const auto& figure) {
    windows[name] = list(timeline.moments, [&](const analysis::Moment& moment) {
      return value(std::stod(fmt::format(
          "{:.{}g}",
          std::min(std::optional<double>(figure(*moment.window, moment)).value_or(0), 1e15),
          digits)));
    });
  };
  add("thread", 9, [](const Window& window, const auto&) { return window.thread; });
  add("start", 7, [](const Window& window, const auto&) { return window.start; });
  add("end", 7, [](const Window& window, const auto&) { return window.end; });
  add("phase", 9, [](const Window&, const auto& moment) { return moment.phase; });
  add("kernel", 9, [](const Window&, const auto& moment) {
    return moment.judged.kernel != nullptr ? moment.judged.kernel->id : 0;
  });
  add("busy", 1, [](const Window& window, const auto&) {
    return window.work.seconds.value_or(0) / std::max(window.end - window.start, 1e-9);
  });
  add("rate", 3, [](const Window& window, const auto& moment) {
    return does_arithmetic(window.work) ? moment.judged.flop_rate() : std::nullopt;
  });
  add("intensity", 3,
      [&](const Window& window, const auto&) { return analysis::intensity(window.work, level); });
  add("latency", 3,
      [](const Window&, const auto& moment) { return moment.judged.latency_seconds; });
  return windows;
}

Json callers_of(const Profile& profile) {
  std::map<std::string, int> functions;
  for (const Kernel& kernel : profile.kernels) functions.try_emplace(kernel.name, kernel.id);
  return list(profile.callers, [&](const CallNode& node) -> Json {
    return {{"id", node.id},
            {"parent", value(node.parent)},
            {"label", fitted(Name(node.name).short_form(), 120)},
            {"line", value(node.line)},
            {"device", node.device},
            {"kernel", functions.contains(node.name) ? Json(functions.at(node.name)) : Json()},
            {"self_seconds", value(node.self.seconds)}};
  });
}

Json data_of(const PageProfile& given, bool with_source) {
  const Profile& profile = *given.profile;
  const analysis::Findings findings = analysis::examine(profile);
  const analysis::Timeline timeline = analysis::timeline_of(profile, findings);
  Json root = profile_json(profile, findings, given.groups);
  root.update({{"name", given.name},
               {"title", title_of(profile, 70)},
               {"notes", fmt::format("{}.", fmt::join(method_notes(profile), "; "))},
               {"windows", windows_of(profile, timeline)},
               {"phases", phases_json(timeline)},
               {"callers", callers_of(profile)}});
  for (const Kernel& kernel : profile.kernels) {
    Json& object = root["kernels"][kernel.id - 1];
    object["label"] = label(kernel, 60);
    if (!with_source) object["source"] = object["assembly"] = Json::array();
  }
  add_roofs(profile, findings.kernels, root["kernels"]);
  add_roofs(profile, findings.rows, root["table"]);
  // Each point of the timeline is one thread's.
  if (!profile.devices.empty())
    root["total"]["roofs"] = roofs_for(profile.total, profile.devices.front(), 1);
  Json scaling = std::exchange(root["scaling"], {});
  drop_unknown(root);
  root["scaling"] = std::move(scaling);
  root["recipes"] = list(given.recipes, [](const auto& recipe) {
    return Json::parse(recipe_results(recipe.first, recipe.second, "json", false));
  });
  return root;
}

}  // namespace

// No '<' is left in the data, so no name can end its element; and the page may fetch nothing.
std::string page(const std::vector<PageProfile>& profiles, const Compared* compared,
                 bool with_source) {
  Json root{{"profiles",
             list(profiles, [&](const PageProfile& each) { return data_of(each, with_source); })}};
  if (compared != nullptr)
    drop_unknown(root["comparison"] = Json::parse(comparison(*compared, "json", {})));
  std::string data;
  for (const char letter : with_tilde(root.dump(-1, ' ', false, Json::error_handler_t::replace)))
    letter == '<' ? data.append("\\u003c") : data.append(1, letter);
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<title>Rafter</title><link rel="icon" href="data:,"><style>{}</style>
<script id="data" type="application/json">{}</script>
<script type="module">{}</script></head><body></body></html>
)",
                     static_cast<const char*>(rafter_page_style), data,
                     static_cast<const char*>(rafter_page_script));
}

}  // namespace rafter::report
