#pragma once

#include <cstddef>
#include <memory>

#include "machine/kernels/kernels.h"

namespace rafter::machine {

// Anonymous memory. Copies share it.
using Mapping = std::shared_ptr<std::byte>;

// Untouched, aligned to a huge page and backed by huge pages where the system gives them.
Mapping map_data(std::size_t bytes);

// Untouched, in the pages that a program gets unless it asks for others.
Mapping map_plain_data(std::size_t bytes);

// An executable copy of `code`.
Mapping map_code(const Code& code);

}  // namespace rafter::machine
