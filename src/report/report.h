// The forms that a profile is shown in. None depends on the locale.
#pragma once

#include <string>

#include "model/profile.h"

namespace rafter::report {

struct TextOptions {
  bool colour = false;
  bool all_rows = false;  // not only those that fit on one screen
  std::string next;       // a command to suggest in the last line
};

// The run, its hot kernels, regions and warnings. Without a run, the roofs.
std::string summary(const Profile& profile, const TextOptions& options = {});

std::string json(const Profile& profile, bool with_callers);

// One line per kernel, or per node of the tree of callers.
std::string csv(const Profile& profile, bool of_callers);

std::string caller_tree(const Profile& profile, const TextOptions& options = {});

// One line per call path, "outer;inner MICROSECONDS", as flame graph tools read them.
std::string folded_stacks(const Profile& profile);

enum class PictureFormat { svg, png, pdf };
std::string picture(const Profile& profile, PictureFormat format);

}  // namespace rafter::report
