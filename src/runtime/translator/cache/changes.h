// Changes to the program's code. Each drops the translations that it outdates, and needs the
// RuntimeLock.
#pragma once

#include "runtime/translator/code/code_map.h"
#include "runtime/translator/code/hooks.h"

namespace rafter::runtime::changes {

void map(std::uint64_t begin, const code_map::Mapping& mapping);
void unmap(std::uint64_t begin, std::uint64_t end);
void protect(std::uint64_t begin, std::uint64_t end, int protection);
// Unless the address has one of that family.
void add_hook(std::uint64_t address, Hook hook);

}  // namespace rafter::runtime::changes
