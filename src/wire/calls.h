// A thread's counts, divided by the long call that it last entered.
#pragma once

#include <array>
#include <cstdint>

namespace rafter::wire {

// One function, entered from one place in one other context. A message describes each but 0, in
// which a thread starts. Numbers are shared by the processes of a pass.
using ContextId = std::uint32_t;

struct alignas(4096) CallTable {
  // Counters are watched by the cache line.
  static constexpr std::uint32_t group = 8;
  using Counts = std::array<std::uint64_t, group>;

  // What its counters have gained since `seen` belongs to the present context.
  struct Watched {
    std::uint32_t first;
    std::uint32_t idle;  // changes of context, since it last gained
    Counts stored;       // without their advances
    Counts seen;
  };
  struct Booked {
    ContextId context;
    std::uint32_t first;
    std::uint32_t next;  // in its chain, plus one
    Counts counts;
  };
  struct Standing {
    bool is_watched : 1;
    std::uint8_t times_given_up : 3;
  };

  ContextId context;
  std::uint32_t first_new;  // no counter from here on existed before the present context
  std::uint32_t watched_used;
  std::uint32_t booked_used;
  std::array<std::uint32_t, 1U << 12> chains;
  std::array<Watched, 1U << 12> watched;
  std::array<Booked, 1U << 15> booked;
  std::array<Standing, (1U << 22) / group> standings;
};

}  // namespace rafter::wire
