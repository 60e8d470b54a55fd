// The picture of each view.
#pragma once

#include "model/profile.h"
#include "report/picture/scene.h"

namespace rafter::report {

Scene roofline_scene(const Profile& profile);
Scene objects_scene(const Profile& profile);
Scene timeline_scene(const Profile& profile);
Scene latency_scene(const Profile& profile);

}  // namespace rafter::report
