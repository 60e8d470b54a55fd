// The code in a look-up's entry that tells the runtime when a thread may be in another place of a
// Python program.
#pragma once

#include "runtime/translator/code/trace.h"
#include "runtime/translator/x86/assembler.h"

namespace rafter::runtime {

// While rcx and r11 are in their slots. It falls through with them still there.
//
// An extension module's entry checks the thread's watches, as the interpreter may be calling it.
// Any other library's checks only whether some thread has moved, for a worker to follow it.
void emit_python_checks(Assembler& code, std::uint64_t address, Lookup table);

}  // namespace rafter::runtime
