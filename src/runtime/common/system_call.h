// System calls that touch neither `errno` nor any other state of a C library.
#pragma once

#include <sys/syscall.h>
#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <ctime>

#include "runtime/common/abi.h"

namespace rafter::runtime {

// Returns a negative error number on failure.
template <class... Arguments>
inline long system_call(long number, Arguments... arguments) {
  return enter_kernel(number, {(long)arguments...});  // NOLINT(*-casting): pointers and integers
}

inline bool failed(long result) { return result < 0 && result > -4096; }
inline int this_thread_id() { return static_cast<int>(system_call(SYS_gettid)); }

inline std::uint64_t clock_ns(clockid_t clock) {
  timespec time{};
  system_call(SYS_clock_gettime, clock, &time);
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

// Copies up to the first page that cannot be read, and returns how many bytes that was.
inline std::size_t read_memory(std::uint64_t address, void* into, std::size_t size) {
  const iovec local{into, size};
  const iovec remote{reinterpret_cast<void*>(address), size};
  const long copied = system_call(SYS_process_vm_readv, this_thread_id(), &local, 1, &remote, 1, 0);
  return copied < 0 ? 0 : copied;
}

// `struct sigaction` as the kernel has it.
struct KernelAction {
  static constexpr std::uint64_t has_restorer = 0x04000000;
  std::uint64_t handler = 0;
  std::uint64_t flags = 0;
  std::uint64_t restorer = 0;
  std::uint64_t mask = 0;
};

}  // namespace rafter::runtime
