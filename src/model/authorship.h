// Tells the code that a program's author wrote from that of its libraries, where both are compiled
// into one file.
#pragma once

#include <string_view>

namespace rafter {

// Whether it lies where compilers, package managers and build systems put other people's code.
bool is_library_source(std::string_view file);

// Likewise, or the function is in the namespace of a well-known library. With no file it is not.
bool is_library_code(std::string_view function, std::string_view file);

}  // namespace rafter
