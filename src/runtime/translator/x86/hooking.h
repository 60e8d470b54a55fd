// The code at the start of a trace that goes to the runtime for its hooks.
#pragma once

#include "runtime/translator/x86/output.h"

namespace rafter::runtime {

void emit_hooks(Output& out);

}  // namespace rafter::runtime
