// Sets the roofline beside its legend, the kernels that have no point, and how the figures were
// got.
#include "report/chart/roofline.h"

#include "base/units.h"
#include "report/names.h"
#include "report/picture/drawing.h"
#include "report/picture/scenes.h"
#include "report/table.h"

namespace rafter::report {

Scene roofline_scene(const Profile& profile) {
  constexpr std::size_t most_unplotted = 7;
  constexpr std::size_t most_notes = 6;
  constexpr double side = 782;
  const analysis::Findings findings = analysis::examine(profile);
  // One picture holds one device.
  const int device = findings.rows.empty() ? 0 : findings.rows[0].kernel->device;
  auto [chart, unplotted] = roofline_of(profile, findings, device);
  Scene scene{1000, 620, {}};
  add_title(scene, title_of(profile, 70),
            (device < std::ssize(profile.devices) ? fitted(profile.devices[device].name, 70) + ". "
                                                  : "") +
                chart.title);
  draw(chart, {70, 62, 760, 560}, scene);
  double y = draw_legend(chart.legend, {side, 62}, scene);
  if (!unplotted.empty())
    scene.shapes.emplace_back(Text{{side, y += 27}, "Not on the chart", 10, ink, 0, 0, true});
  unplotted.resize(std::min(unplotted.size(), most_unplotted));
  const TimeShares share_of(profile, findings);
  for (const analysis::Judged* row : unplotted) {
    const std::string share = share_of(*row) ? format_percent(*share_of(*row)) + " " : "";
    scene.shapes.emplace_back(Text{{side, y += 15}, share + label(*row->kernel, 28), 10, ink});
    scene.shapes.emplace_back(Text{{side + 6, y += 15}, in_place_of_a_point(*row), 9, grey});
  }
  std::vector<Key> notes;
  for (const std::string& note : method_notes(profile)) notes.push_back({note});
  if (!profile.run.complete) notes.push_back({"The run is incomplete"});
  for (const Warning& warning : findings.warnings) {
    if (notes.size() < most_notes) notes.push_back({"Warning: " + fitted(warning.id, 24)});
  }
  draw_legend(notes, {side, y + 12}, scene);
  return scene;
}

}  // namespace rafter::report
