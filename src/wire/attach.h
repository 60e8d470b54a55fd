// How the translator enters a process that is already running.
//
// The host makes one thread start another, the warden, which loads the translator while the program
// goes on. The host then stops all threads, and sends each to the warden's gate. The warden stays
// until the last of them is native again, and takes the translator away with it.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace rafter::wire {

// The loader's only variable: RAFTER_ATTACH=ADDRESS_OF_ITS_IMAGE BYTES_OF_THAT PATH_OF_THE_ARENA.
// It leaves the warden's entry in the first word of the image.
inline constexpr std::string_view attach_prefix = "RAFTER_ATTACH=";
inline constexpr const char* warden_name = "rafter-warden";

// What the kernel is to do about a system call that a stop has interrupted, by its own numbers.
enum class Restart : long {
  none = 0,
  if_asked = -512,  // also after a handler, if that has SA_RESTART
  always = -513,
  unless_handled = -514,
  continued = -516,  // likewise, by `restart_syscall`, which knows what is left of the timeout
};

// It lies at the top of the stack that the thread comes to the gate with.
struct alignas(64) StoppedThread {
  static constexpr std::uint64_t stack_bytes = std::uint64_t{128} << 10;
  static std::uint64_t address_in(std::uint64_t stacks, std::uint64_t index) {
    return stacks + (index + 1) * stack_bytes - sizeof(StoppedThread);
  }

  int id = 0;
  // By the processor's numbers. In an interrupted call they are as before it, but for `address`.
  std::array<std::uint64_t, 16> registers{};
  std::uint64_t flags = 0;
  std::uint64_t address = 0;
  std::uint64_t signal_mask = 0;
  Restart restart = Restart::none;
  std::uint64_t waiting_since_ns = 0;  // CLOCK_MONOTONIC; 0 if that is not known
};

struct Attachment {
  enum class Phase : std::uint32_t { loading, ready, running, refused };

  // The host's.
  std::atomic<std::uint32_t> heartbeat;
  std::uint32_t most_threads;
  std::atomic<std::uint32_t> sent;  // threads, once all have been; the first is the oldest
  // The warden's.
  std::atomic<Phase> phase;
  std::uint64_t gate;
  std::uint64_t stacks;
  std::uint64_t began_ns;
};

// Where a translated thread waits in the kernel, and the function that takes it from there back to
// the program. That is called with a Restart and the thread's mask, with all signals blocked.
struct WayOut {
  std::uint64_t waits_at = 0;
  std::uint64_t function = 0;
};

// The kernel looks for these bytes before the abort handler of a restartable sequence.
inline constexpr std::uint32_t sequence_signature = 0x53053053;

}  // namespace rafter::wire
