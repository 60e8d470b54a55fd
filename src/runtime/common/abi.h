// What the processor's conventions decide: its registers, signal contexts and system calls. Each
// instruction set has a header that gives the same names.
#pragma once

#ifdef __x86_64__
#include "runtime/common/x86/abi.h"
#endif
