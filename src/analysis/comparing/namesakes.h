// The names by which the kernels of several profiles are paired.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/profile.h"

namespace rafter::analysis {

// For each profile, one for each kernel: its bare name, or that name's alias. Where functions share
// it, those that every profile has are told apart by their files, parameters or template arguments.
std::vector<std::vector<std::string>> paired_names(
    const std::vector<Profile>& profiles, const std::map<std::string, std::string>& aliases);

}  // namespace rafter::analysis
