// Bursts: the stretches in which the threads of a pass trace their accesses, all at once.
//
// A burst is made of rounds, and goes on until one of them no longer depends on what the caches
// held before it. The first burst starts with the program, whose caches are known to be empty.
// Brief bursts of one round lie between the others, and tell which data the code is working on.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace rafter::wire {

// An access has this many counters: lines moved at L2, L3 and DRAM, and then how many lines of the
// second and of the third figure were guesses.
inline constexpr std::uint32_t counters_per_access = 5;
inline constexpr std::uint32_t first_guess_counter = 3;

// Which stretch the pass is in.
struct Stage {
  std::uint32_t burst = 0;
  std::uint8_t round = 0;
  bool is_brief = false;
  bool is_over = false;   // this is the gap after that burst
  bool all_fits = false;  // L3 has lately held all that the program touched
  bool operator==(const Stage&) const = default;
};

// Lengths are in work, which is roughly instructions. No clock has a part in them.
struct Schedule {
  static constexpr std::uint64_t in_review = UINT64_MAX;

  alignas(64) std::atomic<Stage> stage;
  alignas(64) std::atomic<std::uint64_t> work;
  std::atomic<std::uint64_t> origin;  // the work that came before the part to be kept
  std::atomic<std::uint64_t>
      review_at;  // whoever makes it `in_review` may change the plain members
  std::atomic<std::uint64_t> full_burst_at;
  std::atomic<std::uint32_t> joined;    // threads, in this burst
  std::atomic<bool> met_untraced_code;  // in this round
  // Lines, in this round.
  std::atomic<std::uint64_t> past_l1;
  std::atomic<std::uint64_t> past_l3;
  std::atomic<std::uint64_t> guesses;
  // In this burst: lines, and instructions of tracing code.
  std::atomic<std::uint64_t> simulated;
  std::atomic<std::uint64_t> translated;
  std::atomic<std::uint64_t> new_code;  // instructions of counting code, since the last review
  std::atomic<bool> is_urgent;          // the next burst
  std::atomic<std::uint64_t> waited;    // the part of this burst's work that stands for time

  std::uint64_t began_at;  // this burst or gap
  std::uint64_t cost;      // of the bursts that are over, and of the first only its length
  std::uint64_t backlog;   // by how much translating has lately cost more than running
  std::uint64_t backlog_at;
  std::uint64_t past_l3_in_burst;
  std::uint64_t past_l3_in_last_burst;
  std::uint32_t threads;  // that joined the last burst
  std::uint32_t random;

  // Bursts come as thickly again as at a program's start.
  void start_afresh() {
    origin = work.load();
    full_burst_at = cost = 0;
    for (std::uint64_t due = review_at;
         due != in_review && !review_at.compare_exchange_weak(due, 0);) {
    }
  }
};

// What the bursts after the first have shown of one access in one bank. Each burst gives a point:
// x uses and y lines moved, both weighted by the work that the burst stands for. Whatever else
// the access's counters hold stands only for itself.
struct Evidence {
  struct Sums {
    float x, y, xx, xy, yy;
    float guesses;       // weighted as y is
    float most_guesses;  // of any one burst, not weighted
  };
  struct Point {
    float x, y, guesses, plain_guesses;
  };

  std::uint32_t uses;  // the counter of its block, or of its units
  std::uint32_t access;
  std::uint64_t seen_uses;  // at the end of the last round
  std::array<std::uint64_t, counters_per_access> seen;
  std::array<Point, 3> open;  // of the burst that is going on
  bool is_open;
  // Not weighted, and of all rounds that are over.
  std::uint64_t covered_uses;
  std::array<std::uint64_t, 3> covered_lines;
  std::array<Sums, 3> sums;
};

struct alignas(4096) EvidenceTable {
  std::uint32_t used;
  std::array<Evidence, 1U << 16> entries;
};

}  // namespace rafter::wire
