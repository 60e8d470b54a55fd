// Draws the heaviest objects, with a bar for each level.
#include "analysis/objects.h"

#include "base/units.h"
#include "model/names.h"
#include "report/names.h"
#include "report/picture/drawing.h"
#include "report/picture/scenes.h"

namespace rafter::report {

Scene objects_scene(const Profile& profile) {
  constexpr std::size_t most_objects = 20;
  constexpr double row_height = 24;
  constexpr double column_width = 185;
  std::vector<analysis::ObjectTotal> totals =
      analysis::object_totals(profile, analysis::default_rows(profile));
  totals.resize(std::min(totals.size(), most_objects));
  Scene scene{1000, 120 + row_height * static_cast<double>(totals.size())};
  add_title(scene, title_of(profile, 70),
            is_on_device(profile.objects.back().kind)
                ? "Bytes asked of each variable, from counters"
                : "Bytes by object; L1 counted, and the rest simulated");
  double left = 250;
  for (const Level level : {Level::l1, Level::l2, Level::l3, Level::dram}) {
    if (level != Level::l1 && is_on_device(profile.objects.back().kind)) break;
    double most = 1;
    for (const auto& total : totals)
      most = std::max(most, total.use.known_bytes(level).value_or(0));
    double y = 80;
    scene.shapes.emplace_back(Text{{left, y}, name_of(level), 12, colour_of(level), 0, 0, true});
    for (const auto& total : totals) {
      const std::optional<double> bytes = total.use.known_bytes(level);
      const double right = left + (column_width - 65) * bytes.value_or(0) / most;
      y += row_height;
      if (level == Level::l1)
        scene.shapes.emplace_back(
            Text{{left - 12, y}, fitted(profile.objects[total.use.object].name, 30), 11, ink, 1});
      scene.shapes.emplace_back(rectangle({left, y - 12, right, y + 3}, colour_of(level)));
      scene.shapes.emplace_back(
          Text{{right + 5, y}, bytes ? format_bytes(*bytes) : "unknown", 10, grey});
    }
    left += column_width;
  }
  return scene;
}

}  // namespace rafter::report
