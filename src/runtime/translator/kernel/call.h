// The program's system calls. Most go straight to the kernel. Each family below takes those of its
// own that the runtime must follow or answer, and returns nothing for any other.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "runtime/translator/core/thread.h"

namespace rafter::runtime {

struct Call {
  Thread* thread;  // null once the process has gone on natively
  long number;
  std::array<std::uint64_t, 6> arguments;
  std::uint64_t next;  // the address after the instruction

  long make() const;
  // Likewise, for a call that may block. The other threads may meet meanwhile, so the code cache
  // may have been renewed afterwards, or the process be about to go on natively.
  long wait() const;
};

using Result = std::optional<long>;

Result memory_call(Call& call);
Result signal_call(Call& call);
Result process_call(Call& call);
Result exec_call(Call& call);
Result self_call(Call& call);

// What the loader tells the families about the program.
void set_identity(const std::string& executable, std::span<const std::byte> auxiliary_vector);

// The program's real path if `path` is its /proc/PID/exe, or else `path`.
const char* resolve_own_executable(const char* path);

}  // namespace rafter::runtime
