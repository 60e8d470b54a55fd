// One system call of the program's.
#pragma once

#include <array>
#include <cstdint>

#include "runtime/translator/thread/thread.h"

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

}  // namespace rafter::runtime
