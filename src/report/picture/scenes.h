// The picture of each view.
#pragma once

#include "report/picture/scene.h"
#include "report/report.h"

namespace rafter::report {

Scene roofline_scene(const Profile& profile);
Scene objects_scene(const Profile& profile);
Scene timeline_scene(const Profile& profile);
Scene latency_scene(const Profile& profile);
Scene ranks_scene(const Profile& profile);

// The colours of a timeline's windows, up to `end` seconds.
void draw_time_scale(double end, Scene& scene);

}  // namespace rafter::report
