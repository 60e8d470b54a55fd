// The dashboard: one HTML file that holds its script, its styles and its data.
#pragma once

#include "report/comparison.h"
#include "report/results.h"

namespace rafter::report {

struct PageProfile {
  std::string name;
  const Profile* profile = nullptr;
  analysis::ResourceGroups groups;
  std::vector<std::pair<std::string, Results>> recipes;  // with their titles
};

// `compared` is null for a single profile.
std::string page(const std::vector<PageProfile>& profiles, const Compared* compared,
                 bool with_source);

}  // namespace rafter::report
