// One thread's buffer and private caches, and the choice of how much to simulate.
#pragma once

#include <cstdint>
#include <utility>

#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/dice.h"
#include "runtime/translator/traffic/replay.h"

namespace rafter::runtime {

class Simulator {
 public:
  // Returns the start of the buffer, as the next two do.
  std::uint64_t start();
  // Simulates the entries before `end`, and adds the lines that they move to `bank`.
  std::uint64_t drain(std::uint64_t end, wire::Bank& bank);
  // For entries that are all about the heap, as those of counting code are.
  std::uint64_t drain_heap_events(std::uint64_t end, wire::Bank& bank);

  bool is_empty(std::uint64_t end) const { return end == reinterpret_cast<std::uint64_t>(buffer_); }
  void enter(wire::Stage stage);
  const Lines& lines() const { return state_.lines; }
  Lines take_new_lines() { return state_.lines - std::exchange(taken_, state_.lines); }
  ObjectLedger& objects(wire::Bank& bank) {
    state_.objects.use(bank, arena::settings());
    return state_.objects;
  }

 private:
  Coverage next_coverage();
  void choose_last_level();

  std::uint64_t* buffer_ = nullptr;
  cachesim::Set* sets_ = nullptr;
  ReplayState state_;
  Lines taken_;
  wire::Stage stage_;
  Dice dice_;
  std::uint32_t until_probe_ = 1;
  std::uint32_t piled_up_buffers_ = 0;
};

}  // namespace rafter::runtime
