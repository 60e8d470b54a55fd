#include "runtime/translator/cache/changes.h"

#include <sys/mman.h>

#include "runtime/translator/cache/code_cache.h"

namespace rafter::runtime::changes {

void map(std::uint64_t begin, const code_map::Mapping& mapping) {
  code_cache::drop(begin, mapping.end);
  code_map::map(begin, mapping);
}

void unmap(std::uint64_t begin, std::uint64_t end) {
  code_cache::drop(begin, end);
  code_map::unmap(begin, end);
}

void protect(std::uint64_t begin, std::uint64_t end, int protection) {
  constexpr std::uint64_t deepest_executable_stack = std::uint64_t{64} << 20;
  if ((protection & PROT_GROWSDOWN) != 0) begin -= deepest_executable_stack;
  code_cache::drop(begin, end);
  code_map::protect(begin, end, protection);
}

void add_hook(std::uint64_t address, Hook hook) {
  if (hooks::at(address, is_about_objects(hook)) != Hook::none) return;
  hooks::set(address, hook);
  code_cache::drop(address, address + 1);
}

}  // namespace rafter::runtime::changes
