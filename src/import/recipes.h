// The commands that make each tool collect a hierarchical roofline.
#pragma once

#include <string>
#include <vector>

#include "model/profile.h"

namespace rafter::import {

// Lines for a shell, with "./app" for the program, and comments. `tool` is one of format_names().
std::string recipe_of(const std::string& tool);

// What a roofline still needs, with the commands of `tools` that would collect it.
std::vector<Warning> what_is_missing(const Profile& profile, const std::vector<std::string>& tools);

}  // namespace rafter::import
