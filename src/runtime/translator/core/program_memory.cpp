#include "runtime/translator/core/program_memory.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "runtime/common/system_call.h"
#include "runtime/translator/core/stubs.h"

namespace rafter::runtime {
namespace {

// The kernel tries the address: it reads a signal mask before it refuses a bad way to apply it.
bool is_readable(std::uint64_t address) {
  return page_floor(address) != 0 &&
         system_call(SYS_rt_sigprocmask, -1, address & ~7UL, nullptr, 8) != -EFAULT;
}

// Overwrites 8 bytes, and grows a stack as a store would.
bool is_writable(std::uint64_t address) {
  return address != 0 && system_call(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, address, 8) == 0;
}

}  // namespace

bool copy_in(void* to, std::uint64_t from, std::size_t size) {
  if (from + size < from) return false;
  for (std::uint64_t at = from; at < from + size; at = page_floor(at) + page_bytes) {
    if (!is_readable(at)) return false;
  }
  std::memcpy(to, pointer_to<void>(from), size);
  return true;
}

bool copy_out(std::uint64_t to, const void* from, std::size_t size) {
  if (to + size < to) return false;
  for (std::uint64_t at = to; at < to + size; at = page_floor(at) + page_bytes) {
    if (!is_writable(std::min(at, to + size - 8))) return false;
  }
  std::memcpy(pointer_to<void>(to), from, size);
  return true;
}

const char* checked_text(std::uint64_t address) {
  for (std::uint64_t at = address; is_readable(at); at = page_floor(at) + page_bytes) {
    if (std::memchr(pointer_to<void>(at), 0, page_bytes - at % page_bytes) != nullptr) {
      return pointer_to<char>(address);
    }
  }
  return nullptr;
}

}  // namespace rafter::runtime
