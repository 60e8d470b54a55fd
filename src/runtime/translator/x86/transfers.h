// The translation of an instruction that ends a block.
//
// A call is a real `call`, so that the processor predicts the return. It notes where it will come
// back to, and leaves the program's own return address on the stack. A return goes, by a real
// `ret`, to the pad that was noted for the address that it finds there, and the pad checks it.
#pragma once

#include "runtime/translator/x86/output.h"

namespace rafter::runtime {

// Counts the block if that is still to do. Returns whether the next instruction can follow.
bool emit_transfer(Output& out, const Step& step);

// Returns from the function at whose entry the code is, and counts nothing.
void emit_own_return(Assembler& code);

}  // namespace rafter::runtime
