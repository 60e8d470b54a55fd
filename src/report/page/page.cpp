#include "report/page/page.h"

#include <fmt/format.h>

#include <set>

#include "base/privacy.h"
#include "base/text.h"
#include "report/chart/charts.h"
#include "report/json/profile.h"
#include "report/names.h"
#include "report/page/drawn.h"
#include "report/page/members.h"
#include "report/summary.h"
#include "report/table.h"

extern "C" const char rafter_page_script[];
extern "C" const char rafter_page_style[];

namespace rafter::report {
namespace {

// Also drops the members that the page never reads.
void drop_unknown(Json& json) {
  static const std::set<std::string> unused{
      "origins",         "thread_seconds", "system_seconds", "waiting_seconds",
      "blocked_seconds", "page_faults",    "samples",        "instructions",
      "joinable",        "launches",       "loaded_bytes",   "stored_bytes",
      "module",          "trips",          "intensity",      "fix_first"};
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

void add_sweep_charts(const PageProfile& given, const analysis::Findings& findings, Json& root) {
  const std::vector<analysis::Series> series = series_of(*given.profile, findings);
  const std::vector<analysis::Saturation> curves = saturations_of(*given.profile, series);
  for (std::size_t index = 0; const analysis::Saturation& curve : curves) {
    root["saturation"][index++].update(
        {{"label", curve_label(*curve.kernel, curve.fixed)},
         {"figures",
          list(fit_figures(curve),
               [](const auto& figure) { return Json::array({figure.first, figure.second}); })},
         {"throughput", chart_json(throughput_chart(curve, curves))},
         {"predicted", chart_json(predicted_scaling(curve))}});
  }
  const std::vector<analysis::Scaling> scalings = scalings_of(series, given.groups);
  root["gains"] = Json::array();
  for (std::size_t index = 0; const analysis::Scaling& scaling : scalings) {
    if (index == 0 || scalings[index - 1].kernel != scaling.kernel) {
      const auto count = std::ranges::count(scalings, scaling.kernel, &analysis::Scaling::kernel);
      Chart chart = gains_chart(std::span(scalings).subspan(index, count));
      chart.title += ": " + curve_label(*scaling.kernel, {});
      root["gains"].push_back(chart_json(chart));
    }
    root["scaling"][index++]["label"] = curve_label(*scaling.kernel, scaling.fixed);
  }
}

// Its cells keep their nulls, and its columns any name.
Json recipe_data(const std::pair<std::string, Results>& recipe) {
  Json object = Json::parse(recipe_results(recipe.first, recipe.second, "json", false));
  for (std::size_t index = 0; index < recipe.second.size(); ++index) {
    if (const Plot* plot = std::get_if<Plot>(&recipe.second[index]))
      drop_unknown(object["items"][index]["chart"] = chart_json(plot_chart(*plot)));
  }
  return object;
}

Json data_of(const PageProfile& given, bool with_source) {
  const Profile& profile = *given.profile;
  const analysis::Findings findings = analysis::examine(profile);
  Json root = profile_json(profile, findings, given.groups);
  root.update({{"name", given.name},
               {"title", title_of(profile, 70)},
               {"headlines", trimmed(headlines(profile, findings))},
               {"notes", fmt::format("{}.", fmt::join(method_notes(profile), "; "))}});
  for (const Kernel& kernel : profile.kernels) {
    Json& object = root["kernels"][kernel.id - 1];
    object["label"] = label(kernel, 60);
    for (const char* member : {"advice", "counters"}) object.erase(member);
    if (!with_source) object["source"] = object["assembly"] = Json::array();
  }
  root["total"].erase("counters");
  for (std::size_t index = 0; const Device& device : profile.devices)
    root["devices"][index++]["charts"] = list(machine_charts(device), chart_json);
  add_row_charts(profile, findings, root);
  add_links(profile, findings, root);
  add_streams(profile, root);
  add_sweep_charts(given, findings, root);
  drop_unknown(root);
  root["recipes"] = list(given.recipes, recipe_data);
  return root;
}

Json comparison_data(const Compared& compared) {
  Json root = Json::parse(comparison(compared, "json", {}));
  const std::vector<analysis::Match>& matches = compared.comparison.kernels;
  for (std::size_t match = 0; match < matches.size(); ++match) {
    for (std::size_t index = 0; const auto& side : matches[match].sides) {
      if (side) root["kernels"][match]["profiles"][index]["members"] = side->members;
      ++index;
    }
  }
  root["level"] = name_of(telling_level(compared));
  root["charts"] = Json::array();
  for (const Level level : all_levels) {
    const Chart chart = comparison_chart(compared, level);
    if (chart.series.empty()) continue;
    Json all = Json::array();
    for (std::size_t match = 0; match < matches.size(); ++match) {
      if (const auto moves = moves_of(compared, match, level))
        all.push_back(series_json(chart, *moves));
    }
    root["charts"].push_back(
        {{"level", name_of(level)}, {"chart", chart_json(chart)}, {"all", all}});
  }
  drop_unknown(root);
  return root;
}

}  // namespace

// No '<' is left in the data, so no name can end its element; and the page may fetch nothing.
std::string page(const std::vector<PageProfile>& profiles, const Compared* compared,
                 bool with_source) {
  Json root{{"profiles",
             list(profiles, [&](const PageProfile& each) { return data_of(each, with_source); })}};
  root["levels"] = level_styles_json();
  if (compared != nullptr) root["comparison"] = comparison_data(*compared);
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
