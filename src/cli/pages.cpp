#include "cli/pages.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/conclusions.h"
#include "base/install.h"
#include "cli/files.h"
#include "query/recipe.h"
#include "report/page/page.h"
#include "report/sweep.h"
#include "store/store.h"

namespace rafter::cli {

std::pair<std::string, report::Results> follow_recipe(const std::string& name,
                                                      const Profile& profile) {
  namespace fs = std::filesystem;
  const fs::path shipped = data_file(fmt::format("recipes/{}.toml", name));
  std::error_code ignored;
  const query::Recipe recipe = query::read_recipe(
      !fs::exists(name, ignored) && fs::exists(shipped, ignored) ? shipped : fs::path(name));
  report::Results results = run_recipe(
      recipe, query::Engine(store::database_of(profile, analysis::conclusions_of(profile))));
  if (!recipe.groups.empty())
    results.emplace_back(report::resources_grid(profile, analysis::examine(profile),
                                                {recipe.groups, recipe.shared}));
  return {recipe.title, std::move(results)};
}

std::string page_of(const std::vector<std::string>& files, const std::vector<std::string>& recipes,
                    bool with_source) {
  std::vector<Profile> profiles;
  std::ranges::transform(files, std::back_inserter(profiles), load);
  std::vector<report::PageProfile> shown;
  for (std::size_t index = 0; index < files.size(); ++index) {
    shown.push_back({files[index], &profiles[index], resource_groups(profiles[index])});
    for (const std::string& recipe : recipes)
      shown.back().recipes.push_back(follow_recipe(recipe, profiles[index]));
  }
  if (files.size() == 1) return report::page(shown, nullptr, with_source);
  const report::Compared compared{files, analysis::compare(profiles, {})};
  return report::page(shown, &compared, with_source);
}

}  // namespace rafter::cli
