// The object files that a JIT, such as Numba's, announces through GDB's interface.
#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

// Any symbol but the interface's two is ignored. It needs the RuntimeLock.
void note_jit_symbol(std::string_view name, std::uint32_t module, std::uint64_t address);

// At the hook of the interface's function: logs the functions of the new object.
void log_jit_object(Thread& thread, std::uint64_t hooked);

}  // namespace rafter::runtime
