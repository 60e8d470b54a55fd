// The mailbox through which code inside the program hands samples to the host. It is shared
// memory: any thread of any process fills a free slot, and the host empties it.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "wire/calls.h"
#include "wire/objects.h"
#include "wire/python.h"
#include "wire/regions.h"

namespace rafter::wire {

enum class MessageKind : std::uint32_t {
  mappings,      // `data` is whole lines of /proc/self/maps
  time_sample,   // `data` is the stack, then the Python frames
  work_sample,   // likewise; taken after a fixed amount of work, not of time
  own_time,      // a tick that found the thread in the runtime, or looking for a translation
  clocked_time,  // likewise, in a burst or while translating: the header's totals have that time
  running,       // a tick of the traffic pass, with only the program counter
  simulating,    // likewise, while the accesses made there were simulated
  thread_found,  // the clock readings of a thread that ran before Rafter came
  thread_end,    // the thread's last clock readings
  allocation,    // as a sample, where the object that `work` numbers was first allocated
  large_block,   // `data` is a LargeBlock, then the path of its file if it has one
  call_context,  // as a sample, where `context` was first entered; `work` is its first thread's
  counts,        // `data` is the Increments of the bank at the arena's offset `work`
  window_end,    // the counts sent so far are all that the thread has done
  path,          // `data` is as in paths.h, and stands for `work`
};

struct LargeBlock {
  ObjectId object;
  std::uint64_t begin;
  std::uint64_t size;
};

struct Increment {
  std::uint64_t counter;
  std::int64_t amount;
};

// By DWARF number: rax rdx rcx rbx rsi rdi rbp rsp r8-r15 rip.
using SampledRegisters = std::array<std::uint64_t, 17>;

struct MessageHeader {
  MessageKind kind;
  std::uint32_t size;   // of `data`
  std::uint32_t image;  // names an address space; `exec` and `dlclose` start a new one
  std::int32_t process;
  std::int32_t thread;
  PythonState python;
  std::uint32_t python_bytes;  // at the end of `data`
  std::uint64_t time_ns;       // CLOCK_MONOTONIC
  // The thread's totals so far.
  std::uint64_t cpu_ns;
  std::uint64_t system_ns;
  std::uint64_t page_faults;
  std::uint64_t sleeps;       // times that it gave up its CPU
  std::uint64_t overhead_ns;  // the part of `cpu_ns` that went into translating, between bursts
  std::uint64_t traced_ns;    // and the part that went by in bursts
  bool is_tracing;
  bool is_counting;   // the tick found it in code that counts, between the program's instructions
  bool is_uncounted;  // its process has gone on natively
  std::uint64_t family;  // equal for threads that start in the same function
  std::uint64_t work;    // that the sample stands for, in any unit that is fixed per function
  Whereabouts whereabouts;
  ContextId context;
  PlaceId place;
  SampledRegisters registers;
};

// A translated thread waits in the kernel on the runtime's stack, with this near the top.
struct Waiting {
  static constexpr std::uint64_t mark = 0x7d3a'91c6'e05b'48f2;
  std::uint64_t marked;
  std::uint64_t program_counter;
  std::uint64_t stack_pointer;
  std::uint64_t frame_pointer;
};

enum class SlotState : std::uint32_t { free, filling, full };

struct Slot {
  static constexpr std::size_t capacity = (std::size_t{68} << 10) - 256;
  std::atomic<SlotState> state;
  MessageHeader header;
  alignas(256) std::array<char, capacity> data;
};

struct Mailbox {
  alignas(4096) std::uint32_t slot_count;
  std::atomic<std::uint32_t> images;
  std::atomic<std::uint32_t> dropped;
  RegionTable regions;
  Parts parts;

  Slot* slots() { return reinterpret_cast<Slot*>(this + 1); }
  static constexpr std::size_t bytes_for(std::size_t count) {
    return sizeof(Mailbox) + count * sizeof(Slot);
  }
};

// A sample's stack is cut off here, and with it the outer end of its call path.
inline constexpr std::size_t most_stack_bytes = std::size_t{60} << 10;

}  // namespace rafter::wire
