#include "attribute/python/native_rows.h"

#include <algorithm>
#include <filesystem>

#include "attribute/objects/object_rows.h"
#include "attribute/python/sources.h"
#include "attribute/ranks/shares.h"
#include "base/text.h"
#include "model/nesting.h"

namespace rafter::attribute {
namespace {

// An installed package may have debug information too.
bool is_users_code(const Kernel& function, const symbols::Module& module) {
  std::error_code ignored;
  return function.file && is_users_python(*function.file) && !module.belongs_to_system() &&
         !wire::is_python_library(module.path()) &&
         (module.file() == nullptr || function.file->ends_with(".py") ||
          std::filesystem::exists(*function.file, ignored));
}

// Gives the interpreter's functions one row, and in a place the cold ones to the first.
Attribution regrouped(Attribution all, bool is_in_place, symbols::Catalog& catalog) {
  Attribution kept{.kernels = {{.id = 1}},
                   .total = all.total,
                   .addresses = {{}},
                   .indirect = std::move(all.indirect)};
  const std::map<int, Work> sums = work_by_function(all.kernels);
  std::vector<int> ids(all.kernels.size());
  std::vector<const symbols::Module*> modules(all.kernels.size());
  for (const Kernel& kernel : all.kernels) {
    if (const auto& addresses = all.addresses[kernel.id - 1]; !addresses.empty())
      modules[outermost(all.kernels, kernel).id - 1] = &catalog[addresses.front().module];
  }
  int interpreter = 0;
  const auto add = [&](Kernel kernel) {
    kernel.id = static_cast<int>(kept.kernels.size()) + 1;
    kept.addresses.emplace_back();
    return kept.kernels.emplace_back(std::move(kernel)).id;
  };
  for (const Kernel& kernel : all.kernels) {
    const Kernel& function = outermost(all.kernels, kernel);
    const symbols::Module* module = modules[function.id - 1];
    const bool interprets = module != nullptr && collect::is_interpreter(*module);
    const bool is_slight = is_in_place && (function.role() == Role::cold_functions ||
                                           function.role() == Role::unsampled ||
                                           !(sums.at(function.id).instructions > 0));
    if (interprets && interpreter == 0)
      interpreter = add({.name = Name::of(Role::interpreter), .module = function.module});
    int& id = ids[kernel.id - 1];
    if (interprets || is_slight) {
      Kernel& sum = kept.kernels[(id = interprets ? interpreter : 1) - 1];
      sum.self += kernel.self;
      sum.threads = std::max(sum.threads, kernel.threads);
    } else {
      Kernel& own = kept.kernels[(id = add(kernel)) - 1];
      if (kernel.parent) own.parent = ids[*kernel.parent - 1];
      if (is_in_place) own.code.is_users = module != nullptr && is_users_code(function, *module);
    }
    std::ranges::copy(all.addresses[kernel.id - 1], std::back_inserter(kept.addresses[id - 1]));
  }
  for (auto& addresses : kept.addresses) std::ranges::sort(addresses);
  return kept;
}

// Only the objects that the place touched, for they are all named anew.
collect::ObjectFacts objects_of(collect::PlaceFacts& place, const collect::ObjectFacts& all) {
  for (const auto& [address, counted] : place.counts->by_address) {
    if (counted.place != collect::InstructionCounts::Place::fixed || counted.is_sum) continue;
    if (const auto known = all.by_address.find(address); known != all.by_address.end())
      place.touches.insert(*known);
  }
  collect::ObjectFacts own;
  std::map<int, int> indices;
  for (int index = 0; index < std::ssize(own.objects); ++index) indices[index] = index;
  for (const auto& [address, by_object] : place.touches) {
    auto& touched = own.by_address.try_emplace(own.by_address.end(), address)->second;
    for (const auto& [object, touches] : by_object) {
      const auto [index, added] = indices.try_emplace(object, own.objects.size());
      if (added) own.objects.push_back(all.objects[object]);
      touched[index->second] = touches;
    }
  }
  return own;
}

void add_uses(collect::Observations& seen, collect::PlaceFacts& place, Attribution& rows,
              Profile& profile) {
  Profile own{.total = profile.total, .kernels = std::move(rows.kernels)};
  add_objects(objects_of(place, *seen.objects), *place.counts, rows, seen.registry, own);
  std::vector<int> indices;
  for (const DataObject& object : own.objects) {
    auto same = std::ranges::find_if(profile.objects, [&](const DataObject& other) {
      return other.name == object.name && other.line == object.line && other.file == object.file &&
             (object.file || other.module == object.module);
    });
    if (same == profile.objects.end()) same = profile.objects.insert(same, object);
    indices.push_back(static_cast<int>(same - profile.objects.begin()));
  }
  rows.kernels = std::move(own.kernels);
  for (Kernel& kernel : rows.kernels) {
    for (ObjectUse& use : kernel.uses) use.object = indices[use.object];
  }
}

}  // namespace

Attribution native_rows(collect::Observations& seen, int place, const AttributionOptions& options,
                        Profile& profile) {
  constexpr double least_share_with_objects = 1e-4;
  symbols::Catalog& catalog = seen.registry.catalog;
  collect::PlaceFacts& facts = seen.python->by_owner.at(place);
  Attribution rows =
      regrouped(attribute_code(catalog, facts.times, facts.counts, options), place != 0, catalog);
  divide_among_ranks(facts.times, facts.counts, rows);
  if (seen.objects &&
      rows.total.bytes.at(Level::l1) > least_share_with_objects * profile.total.bytes.at(Level::l1))
    add_uses(seen, facts, rows, profile);
  if (place != 0) rows.kernels.front().self += facts.slight;
  rows.total += facts.slight;
  return rows;
}

}  // namespace rafter::attribute
