// Code that writes a path, as wire/paths.h describes it. It runs seldom, so it is plain, not fast.
#pragma once

#include "runtime/translator/x86/output.h"

namespace rafter::runtime {

// Before the step. It changes no flag and no register.
void write_path(Output& out, const Step& step);

}  // namespace rafter::runtime
