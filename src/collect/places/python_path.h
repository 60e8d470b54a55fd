#pragma once

#include <string_view>

#include "collect/places/call_paths.h"

namespace rafter::collect {

// Of a sample, as wire/python.h has them: the innermost first.
std::vector<symbols::Frame> python_frames_in(std::string_view bytes);

// Puts a sample's Python frames, as wire/python.h has them, in place of all its native frames but
// the innermost.
void splice_python_frames(std::string_view frames, CallPaths& paths, CallPath& path);

}  // namespace rafter::collect
