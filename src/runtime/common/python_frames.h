// Reads a thread's Python frames straight from CPython's memory, in a signal handler. The thread
// may be halfway through changing them, so no pointer is trusted.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "wire/samples.h"

namespace rafter::runtime {

// The third is defined only by builds without the interpreter lock, whose objects differ.
inline constexpr std::array python_symbols{"_PyRuntime", "Py_Version", "_Py_MergeZeroLocalRefcount",
                                           "Py_Initialize"};

// Any other name is ignored.
void note_python_symbol(std::string_view name, std::uint64_t address);

bool has_python();

// Those of the calling thread, whose %fs must be the program's.
void append_python_frames(wire::Slot& slot);

}  // namespace rafter::runtime
