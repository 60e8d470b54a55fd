// Tells a loop that polls memory from other cycles that only read it.
#pragma once

#include <span>

#include "isa/instruction.h"

namespace rafter::symbols {

// Whether a thread that goes round `cycle` once will do so again and again, until another thread
// writes to memory. No counter or pointer may advance in it.
bool only_polls(std::span<const isa::Instruction> cycle);

}  // namespace rafter::symbols
