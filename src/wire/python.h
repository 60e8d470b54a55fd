// The Python frames of a sample. They follow its stack, innermost first, each as its line number
// (4 bytes), its function's name and its file's, both in UTF-8 and ended by a zero.
#pragma once

#include <cstdint>

namespace rafter::wire {

enum class PythonState : std::uint32_t {
  absent,
  readable,
  unknown_version,
};

}  // namespace rafter::wire
