// Goes through paths as they come, and notes all that depends on their addresses and outcomes.
// What it has learnt of branches, lines and pages stays from one path to the next.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "cachesim/level.h"
#include "coresim/operation.h"
#include "coresim/predictor.h"
#include "model/device.h"

namespace rafter::coresim {

struct Executed {
  std::uint32_t operation = 0;
  std::array<std::uint64_t, 2> addresses{};  // of its first accesses
};

struct Event {
  std::uint32_t operation = 0;
  std::uint16_t after = 0;  // so many events back is the store or the miss that its load waits for
  std::uint8_t wasted_lines = 0;  // that were prefetched beyond the run of lines that it leaves
  bool is_forwarded : 1 = false;  // from that store
  bool is_blocked : 1 = false;    // as it is wider than that store
  bool jumps : 1 = false;
  bool is_mispredicted : 1 = false;
  bool misses : 1 = false;       // L1
  bool is_foreseen : 1 = false;  // by a prefetcher
  bool misses_small_page : 1 = false;
  bool misses_huge_page : 1 = false;
};
inline constexpr std::size_t farthest_after = 1023;

// What all paths have shown of one operation.
struct Habits {
  std::uint64_t address = 0;  // its last
  std::int64_t stride = 0;
  int carried_trips = 0;  // the fewest from a store to this load, in one run of a loop; 0 for none
};

class Observer {
 public:
  Observer(const std::deque<Operation>& operations, const Cache& first_level);

  std::vector<Event> observe(std::span<const Executed> path);
  const Habits& habits_of(std::uint32_t operation) const { return habits_[operation]; }

 private:
  struct Store {
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::uint64_t moment = 0;
    std::uint64_t trip = 0;
  };
  struct Miss {
    std::uint64_t line = 0;
    std::uint64_t moment = 0;
  };

  void follow_flow(const Operation& operation, std::uint64_t next, Event& event);
  void follow_lines(std::uint64_t address, Event& event);
  void follow_load(const isa::Operand& access, std::uint64_t address, Event& event);
  void follow_store(const isa::Operand& access, std::uint64_t address);

  const std::deque<Operation>& operations_;
  std::vector<Habits> habits_;
  Predictor predictor_;
  std::vector<std::uint64_t> returns_;
  std::vector<cachesim::Set> sets_;
  cachesim::Level lines_;
  cachesim::Level small_pages_;
  cachesim::Level huge_pages_;
  std::vector<Store> stores_;  // by word
  std::vector<Miss> misses_;   // by line
  std::uint64_t moment_ = 0;   // counts instructions
  // Trips are counted through all loops, and the loop in hand began with `first_trip_`.
  std::uint64_t trip_ = 0;
  std::uint64_t first_trip_ = 0;
  std::uint64_t loop_start_ = 0;
};

}  // namespace rafter::coresim
