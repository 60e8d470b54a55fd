#pragma once

#include <cstring>
#include <string>

namespace rafter {

// "signal 15 (Terminated)"
inline std::string signal_text(int signal) {
  return "signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
}

}  // namespace rafter
