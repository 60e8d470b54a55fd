// Times one path on an out-of-order core, as it is and with each limit lifted.
//
// Each port, like the way to memory, has a time at which it is next free, and takes instructions in
// the program's order. All is then sums and maxima, so the runs go side by side in one array.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "coresim/observer.h"

namespace rafter::coresim {

// In cycles, for each run in the order of Lifted.
using Times = std::array<float, model_runs>;

// What one execution of an operation costs on average, by the counts of the whole run.
struct Prices {
  std::array<float, 3> moving{};        // cycles, for the bytes that L2, L3 and DRAM serve
  std::array<float, 3> wasted_bytes{};  // at each, by prefetchers; `moving` has them too
  float repeating = 0;                  // cycles of a string instruction
  float latency = 0;
  float divider = 0;
  float crowding = 1;  // by which other threads on its core slow its ports
  // Of the misses in its paths, the share that the whole run has too. An operation with no one
  // address has this many for each execution.
  float misses = 0;
  std::array<float, 2> beyond{};  // the shares of them that pass L2, and L3
  bool has_huge_pages = false;
};

// In cycles, but for the counts.
struct Limits {
  float width = 0;
  int window = 0;
  int groups = 0;
  float misprediction = 0;
  float forwarding = 0;
  float vector_forwarding = 0;
  std::array<float, 3> latencies{};  // of L2, L3 and DRAM
  std::array<float, 3> walks{};      // to a line that is found there
  int misses_in_flight = 1;
  int walks_in_flight = 1;
};

struct Timed {
  Times cycles{};  // from the retiring of the one before
  bool misses = false;
  bool misses_tlb = false;
};

// Leaves one in `timed` for each event.
void schedule(std::span<const Event> path, const std::deque<Operation>& operations,
              std::span<const Prices> prices, const Limits& limits, std::vector<Timed>& timed);

}  // namespace rafter::coresim
