#pragma once

#include <string>

#include "model/work.h"

namespace rafter::machine {

// "FP64 FMA 512-bit", "FP32 divide scalar", "L1 load 64-bit".
std::string roof_name(const InstructionClass& kind);

}  // namespace rafter::machine
