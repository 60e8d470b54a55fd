#pragma once

#include <cstdint>

#include "isa/x86/arithmetic.h"
#include "isa/x86/decoded.h"

namespace rafter::isa::x86 {

Cost cost_of(const Decoded& instruction);
inline ZydisRegister mask_of(const Cost& cost) { return static_cast<ZydisRegister>(cost.mask); }

// Whether the operand moves data: the operands of lea, long no-ops and cache hints do not.
bool moves_data(const Decoded& instruction, const ZydisDecodedOperand& operand);

// Whether the instruction stores past the caches.
// Or is that of a prefetch.
bool reaches_memory(const Decoded& instruction, const ZydisDecodedOperand& operand);
bool is_streaming_store(const Decoded& instruction);

}  // namespace rafter::isa::x86
