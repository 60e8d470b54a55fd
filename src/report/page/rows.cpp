#include <fmt/format.h>

#include "analysis/rates.h"
#include "base/units.h"
#include "report/chart/dynamic.h"
#include "report/chart/roofline.h"
#include "report/json/causes.h"
#include "report/names.h"
#include "report/page/drawn.h"
#include "report/page/members.h"
#include "report/table.h"

namespace rafter::report {
namespace {

// In columns and with few digits, because there may be very many.
Json windows_of(const analysis::Timeline& timeline, const TimedPoints& points) {
  Json windows{{"axis", axis_json(points.time)}, {"length", std::max(points.time.high, 0.0)}};
  const auto add = [&](const char* name, const auto& figure) {
    windows[name] = list(timeline.moments, [&](const analysis::Moment& moment) -> Json {
      return figure(*moment.window, moment);
    });
  };
  const auto in_microseconds = [](double seconds) {
    return value(std::round(1e6 * seconds) / 1e6);
  };
  add("thread", [](const Window& window, auto&) { return window.thread; });
  add("start", [&](const Window& window, auto&) { return in_microseconds(window.start); });
  add("end", [&](const Window& window, auto&) { return in_microseconds(window.end); });
  add("phase", [](auto&, const analysis::Moment& moment) { return moment.phase; });
  add("working", [](const Window& window, auto&) { return is_working(window) ? 1 : 0; });
  add("kernels", [](const Window& window, auto&) {
    Json ids = Json::array();
    for (const auto& [id, instructions] : window.instructions) ids.push_back(id);
    return ids;
  });
  add("at", [&](const Window& window, const analysis::Moment& moment) {
    const auto point = is_working(window) ? points.point_of(moment.judged) : std::nullopt;
    if (!point) return Json::array();
    const auto [x, y] = points.roofline.parts({point->intensity, point->rate});
    const auto coarse = [](double part) { return value(std::round(1e3 * part) / 1e3); };
    Json at{coarse(x), coarse(y)};
    if (point->latency) at.push_back(coarse(points.latency.part(*point->latency)));
    return at;
  });
  return windows;
}

class RowCharts {
 public:
  RowCharts(const Profile& profile, const analysis::Findings& findings, const TimedPoints& points)
      : profile_(profile), share_of_(profile, findings), points_(points) {
    int devices = static_cast<int>(profile.devices.size());
    for (const Kernel& kernel : profile.kernels) devices = std::max(devices, kernel.device + 1);
    for (int device = 0; device < devices; ++device)
      rooflines.push_back(roofline_of(profile, findings, device).chart);
  }

  void describe(const analysis::Judged& row, Json& object) const {
    object["share"] = value(share_of_(row));
    if (row.account) {
      object["causes"] = list(row.account->shares(), [](const auto& part) -> Json {
        return {{"cause", name_of(part.first)}, {"share", part.second}};
      });
    }
    object["doubts"] = doubts_about(row.work);
    if (does_arithmetic(row.work)) object["precision"] = value(analysis::main_precision(row.work));
  }

  void place(const analysis::Judged& row, Json& object) const {
    if (const auto own =
            own_roofline(rooflines[row.kernel->device], profile_, row, share_of_(row))) {
      object["roofline"] = layer_json(*own);
      if (const auto mix = for_one_thread(row)) object["timeline"] = layer_json(*mix);
    } else {
      object["no_point"] = in_place_of_a_point(row);
    }
    if (const auto point = points_.point_of(row); point && point->latency) {
      object["side"] = layer_json(points_.side({*point}));
      object["floor"] = layer_json(points_.floor({*point}));
    }
  }

  std::vector<Chart> rooflines;  // by device

 private:
  // Each point of the timeline is one thread's.
  std::optional<Chart> for_one_thread(const analysis::Judged& row) const {
    if (points_.roofline.roofs.empty() || row.kernel->device != 0) return std::nullopt;
    const auto mix = mix_roof(profile_.devices.front(), row.work);
    if (!mix) return std::nullopt;
    Chart chart = points_.roofline;
    const double threads =
        std::min(analysis::concurrency(row.work), most_threads(profile_.devices.front()));
    chart.roofs.push_back(ceiling_line("its own mix, for one thread", *mix / threads, false));
    return chart;
  }

  const Profile& profile_;
  TimeShares share_of_;
  const TimedPoints& points_;
};

}  // namespace

void add_row_charts(const Profile& profile, const analysis::Findings& findings, Json& root) {
  const analysis::Timeline timeline = analysis::timeline_of(profile, findings);
  const TimedPoints points(profile, findings, timeline);
  const RowCharts charts(profile, findings, points);
  std::vector<bool> is_its_row(profile.kernels.size());
  std::vector<int> sizes(profile.kernels.size(), 1);  // of each kernel's tree
  for (std::size_t index = sizes.size(); index-- > 0;) {
    if (const auto parent = profile.kernels[index].parent) sizes[*parent - 1] += sizes[index];
  }
  for (std::size_t index = 0; index < findings.rows.size(); ++index) {
    const analysis::Judged& row = findings.rows[index];
    const analysis::Judged& whole = findings.kernels[row.kernel->id - 1];
    const std::vector<const Kernel*>& members = findings.parts[index].members;
    Json& object = root["table"][index];
    charts.describe(row, object);
    charts.place(row, object);
    object["members"] = list(members, [](const Kernel* member) { return member->id; });
    is_its_row[row.kernel->id - 1] = std::ssize(members) == sizes[row.kernel->id - 1] &&
                                     row.work.samples == whole.work.samples &&
                                     row.work.instructions == whole.work.instructions;
  }
  for (const analysis::Judged& whole : findings.kernels) {
    Json& object = root["kernels"][whole.kernel->id - 1];
    charts.describe(whole, object);
    object["is_its_row"] = static_cast<bool>(is_its_row[whole.kernel->id - 1]);
    if (!is_its_row[whole.kernel->id - 1]) charts.place(whole, object);
  }
  root["rooflines"] = list(charts.rooflines, chart_json);
  root["windows"] = windows_of(timeline, points);
  root["windows"]["roofline"] = chart_json(points.roofline);
  root["phases"] = phases_json(timeline);
  for (Json& phase : root["phases"]) phase["colour"] = colour_json(colour_of_phase(phase["phase"]));
  root["latency"] = {{"side", chart_json(points.side(points.rows))},
                     {"floor", chart_json(points.floor(points.rows))}};
}

}  // namespace rafter::report
