#include "report/picture/scenes.h"

#include <array>

#include "base/error.h"
#include "report/results.h"

namespace rafter::report {

std::string picture(const Profile& profile, PictureFormat format, View view) {
  constexpr std::array scenes{roofline_scene, objects_scene, timeline_scene, latency_scene,
                              ranks_scene,    sizes_scene,   scaling_scene};
  return rendered(scenes.at(static_cast<std::size_t>(view))(profile), format);
}

std::string recipe_picture(const std::string& title, const Results& results, PictureFormat format) {
  std::vector<Plot> plots;
  for (const auto& result : results) {
    if (const Plot* plot = std::get_if<Plot>(&result)) plots.push_back(*plot);
  }
  if (plots.empty())
    throw Error(ExitStatus::bad_input, "the recipe has no chart to draw",
                "add a [[chart]], or leave out -o");
  return rendered(plots_scene(title, plots), format);
}

}  // namespace rafter::report
