// What a thread knows of where it is in a Python program; see python/tracking.h.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "wire/python.h"

namespace rafter::runtime {

struct Thread;

namespace python {
struct Node;
struct Caches;

// It holds while the word is from `low` to `low + span`. A word is read only if the watches before
// it hold, so it may be one that they lead to.
struct Watch {
  static constexpr std::uint64_t nothing = 0;
  const std::uint64_t* word = &nothing;
  std::uint64_t low = 0;
  std::uint64_t span = 0;

  bool holds() const { return *word - low <= span; }
};
// While all hold, the thread is in the same place.
using Watches = std::array<Watch, 4>;
inline constexpr Watches never_holding{Watch{.low = 1}};

struct State {
  // A new thread looks for the interpreter's state of it so often, before it is taken for a worker.
  static constexpr int full_patience = 16;

  Thread* creator = nullptr;
  std::atomic<wire::PlaceId> place = 0;  // 0 if none of the user's code is on its stack
  std::atomic<bool> calls_out = false;   // it has left the interpreter since it came there
  Node* node = nullptr;                  // of that place, without an operation
  std::uint64_t frame = 0;               // that the node was found in
  std::uint64_t interpreter_state = 0;
  int patience = full_patience;
  std::uint64_t unmappings = 0;  // python_code::unmappings, when the watches were set
  // In the thread's work.
  std::uint64_t entered_at = 0;
  std::uint64_t looked_at = 0;
  std::uint64_t looks = 0;
  // The outermost operator of PyTorch that it is in, and that call's stack pointer.
  const char* operation = nullptr;
  std::uint64_t operation_frame = 0;
};

}  // namespace python
}  // namespace rafter::runtime
