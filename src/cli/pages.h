// Recipes and the dashboard, for the verbs that show them.
#pragma once

#include "report/results.h"

namespace rafter::cli {

// `name` is a file's, or that of a recipe that Rafter ships. Gives its title too.
std::pair<std::string, report::Results> follow_recipe(const std::string& name,
                                                      const Profile& profile);

std::string page_of(const std::vector<std::string>& files, const std::vector<std::string>& recipes,
                    bool with_source);

}  // namespace rafter::cli
