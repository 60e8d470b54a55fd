// Which registers an instruction reads and writes.
#pragma once

#include <cstdint>

#include "isa/instruction.h"

namespace rafter::isa {

// Bits 0 to 15 are the general registers by number, 16 to 47 the vector registers.
using RegisterSet = std::uint64_t;

// The whole register that `name` is part of; empty for any other kind.
RegisterSet set_of(ZydisRegister name);

struct RegisterUse {
  RegisterSet read = 0;  // also to form addresses, and those that are only partly written
  RegisterSet written = 0;
  RegisterSet addressing = 0;  // of memory operands, and those of lea

  // The registers whose values derive from `marked` once the instruction has run.
  RegisterSet spread(RegisterSet marked) const {
    return (read & marked) != 0 ? marked | written : marked & ~written;
  }
};

RegisterUse register_use(const Instruction& instruction);

}  // namespace rafter::isa
