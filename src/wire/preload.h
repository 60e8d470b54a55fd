// How the timer sampler gets into a program. Two variables are added to its environment:
//
//   LD_PRELOAD=LIBRARY[:what the variable held]
//   RAFTER_MAILBOX=PATH
//
// Both paths are descriptors of the host under /proc, so they hold no colon, space or quote. The
// sampler takes both out again before `main`, and puts them back for each child.
#pragma once

#include <string_view>

namespace rafter::wire {

inline constexpr std::string_view preload_prefix = "LD_PRELOAD=";
inline constexpr std::string_view mailbox_prefix = "RAFTER_MAILBOX=";

}  // namespace rafter::wire
