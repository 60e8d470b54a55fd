#include "runtime/translator/code/hooks.h"

#include <set>

namespace rafter::runtime::hooks {
namespace {

std::map<std::uint64_t, Hook> all;  // of regions
std::map<std::uint64_t, Hook> of_objects;
std::map<std::uint64_t, Hook> of_code;
std::set<std::uint64_t> indirect_targets;
std::map<std::uint64_t, std::uint64_t> allocator_ends;

}  // namespace

void set(std::uint64_t address, Hook hook, std::uint64_t size) {
  (is_about_objects(hook) ? of_objects : is_about_code(hook) ? of_code : all)[address] = hook;
  if (hook >= Hook::malloc && hook <= Hook::realloc) allocator_ends[address] = address + size;
}

void remove(std::uint64_t begin, std::uint64_t end) {
  for (auto* hooks : {&all, &of_objects, &of_code})
    hooks->erase(hooks->lower_bound(begin), hooks->lower_bound(end));
  indirect_targets.erase(indirect_targets.lower_bound(begin), indirect_targets.lower_bound(end));
  allocator_ends.erase(allocator_ends.lower_bound(begin), allocator_ends.lower_bound(end));
}

Hook at(std::uint64_t address, bool about_objects) {
  const auto& hooks = about_objects ? of_objects : all;
  const auto found = hooks.find(address);
  return found != hooks.end() ? found->second : Hook::none;
}

Hook about_code_at(std::uint64_t address) {
  const auto found = of_code.find(address);
  return found != of_code.end() ? found->second : Hook::none;
}

void remove_about_code(std::uint64_t address) { of_code.erase(address); }

void note_indirect_target(std::uint64_t address) { indirect_targets.insert(address); }

std::uint64_t indirect_target_before(std::uint64_t address) {
  const auto after = indirect_targets.upper_bound(address);
  return after != indirect_targets.begin() ? *std::prev(after) : 0;
}

const std::map<std::uint64_t, Hook>& of_regions() { return all; }

bool lies_in_allocator(std::uint64_t address) {
  const auto after = allocator_ends.upper_bound(address);
  return after != allocator_ends.begin() && address < std::prev(after)->second;
}

}  // namespace rafter::runtime::hooks
