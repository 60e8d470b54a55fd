// The code at the start of a trace that goes to the runtime for its hooks.
#pragma once

#include "runtime/translator/x86/output.h"

namespace rafter::runtime {

void emit_hooks(Output& out);

// Where the direct call before that address goes, or 0 if there is none.
std::uint64_t function_called_before(std::uint64_t return_address);

// The linker's stub that the call before that address goes to, if it leads to `function`; or 0.
std::uint64_t stub_called_before(std::uint64_t return_address, std::uint64_t function);

}  // namespace rafter::runtime
