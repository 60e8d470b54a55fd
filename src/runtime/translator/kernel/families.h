// The program's system calls. Most go straight to the kernel. Each family below takes those of its
// own that the runtime must follow or answer, and returns nothing for any other.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "runtime/translator/thread/call.h"

namespace rafter::runtime {

using Result = std::optional<long>;

Result memory_call(Call& call);
Result signal_call(Call& call);
Result process_call(Call& call);
Result exec_call(Call& call);
Result self_call(Call& call);
Result processor_call(Call& call);  // each instruction set has its own

// What the loader tells the families about the program.
void set_identity(const std::string& executable, std::span<const std::byte> auxiliary_vector);
const std::string& program_path();

// The program's real path if `path` is its /proc/PID/exe, or else `path`.
const char* resolve_own_executable(const char* path);

}  // namespace rafter::runtime
