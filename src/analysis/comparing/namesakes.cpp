#include "analysis/comparing/namesakes.h"

#include <algorithm>
#include <set>

#include "analysis/comparing/matching.h"
#include "analysis/scaling/series.h"
#include "base/text.h"

namespace rafter::analysis {
namespace {

// A text for each kernel of each profile.
using Texts = std::vector<std::vector<std::string>>;

// Of the function that it is written in.
std::string file_of(const Profile& profile, const Kernel& kernel) {
  const Kernel* function = &kernel;
  while (function->kind == KernelKind::loop && function->parent &&
         profile.kernels[*function->parent - 1].name == kernel.name)
    function = &profile.kernels[*function->parent - 1];
  return function->file.value_or(function->module.value_or(""));
}

// "flux > pow". The scopes of a library's function would leave no room for it.
std::string name_of_call(const Kernel& call) {
  const std::string called = call.short_name();
  return bare_name(*call.caller) + " > " + called.substr(called.rfind(':') + 1);
}

// Checkouts lie in different folders, so each file keeps only as much of its path as tells it from
// those of its namesakes.
void shorten(std::vector<std::string>& files, const std::vector<std::string>& names) {
  std::map<std::pair<std::string, std::string>, std::string> shared;
  const auto key = [&](std::size_t index) {
    return std::pair(names[index], files[index].substr(files[index].rfind('/') + 1));
  };
  for (std::size_t index = 0; index < files.size(); ++index) {
    std::string& start = shared.try_emplace(key(index), files[index]).first->second;
    start.erase(std::ranges::mismatch(start, files[index]).in1, start.end());
  }
  for (std::size_t index = 0; index < files.size(); ++index)
    files[index].erase(0, shared.at(key(index)).rfind('/') + 1);
}

// Clears the traits that tell nothing: where no profile has two of them under that name, or where
// some profile lacks it.
void keep_telling(Texts& traits, const Texts& names) {
  std::map<std::string, std::vector<std::set<std::string>>> by_name;
  for (std::size_t side = 0; side < names.size(); ++side) {
    for (std::size_t index = 0; index < names[side].size(); ++index) {
      auto& sides = by_name.try_emplace(names[side][index], names.size()).first->second;
      if (!traits[side][index].empty()) sides[side].insert(traits[side][index]);
    }
  }
  for (std::size_t side = 0; side < names.size(); ++side) {
    for (std::size_t index = 0; index < names[side].size(); ++index) {
      const auto& sides = by_name.at(names[side][index]);
      std::string& trait = traits[side][index];
      if (std::ranges::all_of(sides, [](const auto& each) { return each.size() < 2; }) ||
          std::ranges::any_of(sides, [&](const auto& each) { return !each.contains(trait); }))
        trait.clear();
    }
  }
}

// Makers' libraries have their own operators for a convolution or for attention. One that is not in
// every profile goes by its class and its first two tensors.
void name_operators(const std::vector<Profile>& profiles, Texts& names) {
  const auto whole_name = [](const Kernel& row) { return row.name + " " + row.op->shapes; };
  std::map<std::string, std::set<const Profile*>> owners;
  for (const Profile& profile : profiles) {
    for (const Kernel& row : profile.kernels) {
      if (row.op) owners[whole_name(row)].insert(&profile);
    }
  }
  for (std::size_t side = 0; side < profiles.size(); ++side) {
    for (const Kernel& row : profiles[side].kernels) {
      if (!row.op) continue;
      std::string& name = names[side][row.id - 1] = whole_name(row);
      const std::string& shapes = row.op->shapes;
      if (owners[name].size() == profiles.size() || row.op->kind > OperatorKind::norm ||
          shapes.empty())
        continue;
      name = std::string(name_of(row.op->kind)) + (has(row.name, "backward") ? " backward " : " ") +
             shapes.substr(0, shapes.find(", ", shapes.find(", ") + 1));
    }
  }
}

}  // namespace

Texts paired_names(const std::vector<Profile>& profiles,
                   const std::map<std::string, std::string>& aliases) {
  Texts names(profiles.size());
  Texts files(profiles.size());
  Texts signatures(profiles.size());
  for (std::size_t side = 0; side < profiles.size(); ++side) {
    for (const Kernel& kernel : profiles[side].kernels) {
      const bool is_region = kernel.kind == KernelKind::region;
      const std::string bare = is_region       ? kernel.name
                               : kernel.caller ? name_of_call(kernel)
                                               : bare_name(kernel.name);
      names[side].push_back(side > 0 && aliases.contains(bare) ? aliases.at(bare) : bare);
      files[side].push_back(is_region || bare.starts_with('[') ? ""
                                                               : file_of(profiles[side], kernel));
      signatures[side].push_back(bare == kernel.name || kernel.caller ? "" : kernel.name);
    }
    shorten(files[side], names[side]);
  }
  keep_telling(files, names);
  keep_telling(signatures, names);
  for (std::size_t side = 0; side < profiles.size(); ++side) {
    for (std::size_t index = 0; const Kernel& kernel : profiles[side].kernels) {
      std::string& name = names[side][index];
      if (!signatures[side][index].empty()) name = signatures[side][index];
      if (!files[side][index].empty()) name += " in " + files[side][index];
      if (!kernel.parameters.empty()) name += " " + text_of(kernel.parameters);
      ++index;
    }
  }
  name_operators(profiles, names);
  return names;
}

}  // namespace rafter::analysis
