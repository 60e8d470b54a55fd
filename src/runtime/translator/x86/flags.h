// The processor's control registers, where the runtime must touch them itself.
#pragma once

#include <cstdint>

namespace rafter::runtime {

[[gnu::always_inline]] inline void clear_flags() { __builtin_ia32_writeeflags_u64(0); }
inline std::uint32_t vector_control() { return __builtin_ia32_stmxcsr(); }

}  // namespace rafter::runtime
