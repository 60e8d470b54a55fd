#include "merge/merge.h"

#include <fmt/format.h>

#include <future>
#include <utility>

#include "attribute/join/passes.h"
#include "attribute/join/ranks.h"
#include "base/error.h"
#include "base/terminal.h"
#include "merge/survey.h"
#include "store/store.h"

namespace rafter::merge {
namespace {

Profile read_joined(const Unit& unit) {
  std::optional<Profile> joined;
  for (const std::string& path : unit) {
    Profile pass = store::read_profile(path);
    joined = joined ? attribute::join_passes(std::move(*joined), std::move(pass)) : std::move(pass);
  }
  return std::move(*joined);
}

}  // namespace

Profile merge(const std::vector<std::string>& paths) {
  Survey found = survey(paths);
  const auto begin_reading = [&](std::size_t index) {
    return index < found.units.size()
               ? std::async(std::launch::async, read_joined, std::cref(found.units[index]))
               : std::future<Profile>();
  };
  attribute::RankSum sum;
  std::future<Profile> next = begin_reading(0);
  for (std::size_t index = 0; index < found.units.size(); ++index) {
    show_progress(fmt::format("rafter: merging {} of {}", index + 1, found.units.size()));
    try {
      sum.add(std::exchange(next, begin_reading(index + 1)).get());
    } catch (const Error& error) {
      if (found.units.size() == 1) throw;
      found.warnings.push_back(
          {"rank-unreadable", fmt::format("Its rank is left out: {}.", error.what())});
    }
  }
  show_progress("");
  Profile profile = sum.finish();
  profile.warnings.insert(profile.warnings.begin(), found.warnings.begin(), found.warnings.end());
  return profile;
}

}  // namespace rafter::merge
