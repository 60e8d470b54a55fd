// Writes a loop of one block, so that counting its trips slows it as little as it can.
#pragma once

#include "runtime/translator/x86/recorder.h"

namespace rafter::runtime {

// False if it must be written as any other block is.
bool emit_loop(Output& out, Recorder& recorder);

}  // namespace rafter::runtime
