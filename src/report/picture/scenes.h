// The picture of each view.
#pragma once

#include "model/grid.h"
#include "report/picture/scene.h"
#include "report/report.h"

namespace rafter::report {

Scene roofline_scene(const Profile& profile);
Scene objects_scene(const Profile& profile);
Scene timeline_scene(const Profile& profile);
Scene latency_scene(const Profile& profile);
Scene ranks_scene(const Profile& profile);
Scene sizes_scene(const Profile& profile);
Scene scaling_scene(const Profile& profile);
Scene plots_scene(const std::string& title, const std::vector<Plot>& plots);

inline std::string rendered(const Scene& scene, PictureFormat format) {
  if (format == PictureFormat::svg) return to_svg(scene);
  return format == PictureFormat::png ? to_png(scene) : to_pdf(scene);
}

}  // namespace rafter::report
