// Which registers an instruction reads and writes.
#pragma once

#include <cstdint>

#include "isa/x86/decoded.h"

namespace rafter::isa::x86 {

// The whole register that `name` is part of, with general registers by their numbers; empty for
// any other kind.
RegisterSet set_of(ZydisRegister name);

RegisterUse register_use(const Decoded& instruction);

}  // namespace rafter::isa::x86
