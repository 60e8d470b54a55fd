// What translated code writes into a thread's access buffer.
//
// A run of entries starts with a header, the complement of an index into `accesses`. Entry N after
// it belongs to the Access at that index plus N. A loop's run has a prologue, and then goes round
// the remaining Accesses once for each trip.
#pragma once

#include <cstdint>

#include "runtime/translator/core/stable_table.h"
#include "runtime/translator/traffic/pile_up.h"

namespace rafter::runtime {

struct Access {
  enum class Kind : std::uint8_t {
    plain,
    operand,  // nothing to simulate: a count, a mask, a stream's start or a mere trip
    masked,   // the entry before is its mask
    lane,     // of a gather or scatter, whose mask comes before lane 0
    flush,    // `clflush`; or if it writes, `clwb`
    // The entries of these are always `sampled_address`.
    string,  // before it come the count and the address
    tile,    // before it come the stride and the address
    loop,    // ends a prologue of streams: accesses that move by a constant each trip
    // The entries of these are the marks below.
    allocation,  // before it come a small heap block's size, its caller and its address
    release,     // before it comes the address that is freed
  };
  Kind kind = Kind::operand;
  bool writes = false;
  bool passes = false;     // a streaming store: only its object is noted
  std::uint8_t lanes = 0;  // how many if masked; which, if a lane
  std::uint16_t size = 0;  // in bytes; of one element if masked
  wire::CounterId counters = 0;
  std::int32_t stride = 0;           // of a stream
  std::uint16_t trips_per_turn = 0;  // of all the streams, in the last

  // In the first Access of a run.
  std::uint16_t prologue = 0;
  std::uint16_t period = 0;
  std::uint32_t inverse_period = 0;  // 2^31 / period, rounded up

  MissHistory history;
};

inline StableTable<Access> accesses;

// No address looks like these, so the heap's events are told without looking up their Access.
inline constexpr std::uint64_t allocation_mark = 0x5a17'c3e9'6b2d'0000 + sampled_address;
inline constexpr std::uint64_t release_mark = allocation_mark + 1;

// The buffer ends where bit 15 of its address clears, and has room for one more run after that.
inline constexpr std::size_t buffer_bytes = 16384;
inline constexpr std::size_t longest_run = 1024;
inline constexpr std::size_t most_streams = 64;

}  // namespace rafter::runtime
