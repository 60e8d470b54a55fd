#pragma once

#include <string_view>

#include "record/sampling/call_paths.h"

namespace rafter::record {

// Puts a sample's Python frames, as wire/python.h has them, in place of the interpreter's own and
// everything that called it.
void splice_python_frames(std::string_view frames, symbols::Catalog& catalog, CallPaths& paths, CallPath& path);

}  // namespace rafter::record
