// The thread that brings the translator into a running process; see wire/attach.h.
#pragma once

namespace rafter::runtime {

// Whether the loader was started for that, with this environment.
bool is_to_attach(char** environment);

// In the short-lived child that has loaded it, and that shares the process's memory.
[[noreturn]] void hand_over_to_warden(char** environment);

}  // namespace rafter::runtime
