#include "runtime/translator/code/hooks.h"

namespace rafter::runtime::hooks {
namespace {

std::map<std::uint64_t, Hook> all;  // of regions
std::map<std::uint64_t, Hook> of_objects;
std::map<std::uint64_t, std::uint64_t> allocator_ends;

}  // namespace

void set(std::uint64_t address, Hook hook, std::uint64_t size) {
  (is_about_objects(hook) ? of_objects : all)[address] = hook;
  if (hook >= Hook::malloc && hook <= Hook::realloc) allocator_ends[address] = address + size;
}

void remove(std::uint64_t begin, std::uint64_t end) {
  for (auto* hooks : {&all, &of_objects})
    hooks->erase(hooks->lower_bound(begin), hooks->lower_bound(end));
  allocator_ends.erase(allocator_ends.lower_bound(begin), allocator_ends.lower_bound(end));
}

Hook at(std::uint64_t address, bool about_objects) {
  const auto& hooks = about_objects ? of_objects : all;
  const auto found = hooks.find(address);
  return found != hooks.end() ? found->second : Hook::none;
}

const std::map<std::uint64_t, Hook>& of_regions() { return all; }

bool lies_in_allocator(std::uint64_t address) {
  const auto after = allocator_ends.upper_bound(address);
  return after != allocator_ends.begin() && address < std::prev(after)->second;
}

}  // namespace rafter::runtime::hooks
