// What translated code writes into a thread's access buffer.
//
// A run of entries starts with a header, the complement of an index into `accesses`. Entry N after
// it belongs to the Access at that index plus N; a loop's entries go round their Accesses.
#pragma once

#include <cstdint>

#include "runtime/translator/core/stable_table.h"

namespace rafter::runtime {

struct Access {
  enum class Kind : std::uint8_t {
    operand,  // no address: a later entry's count, mask or stride
    plain,
    masked,  // the entry before is its mask
    lane,    // of a gather or scatter, whose mask comes before lane 0
    string,  // always sampled; before it come the count and the address
    tile,    // always sampled; before it come the stride and the address
  };
  Kind kind = Kind::operand;
  bool writes = false;
  std::uint8_t size = 0;   // in bytes; of one element if masked
  std::uint8_t lanes = 0;  // how many if masked; which, if a lane
  wire::CounterId counters = 0;
  std::uint16_t run_length = 0;  // in the first Access of a run

  // What probes have seen of its misses.
  bool piles_up = false;
  std::uint16_t groups_missed = 0;
  std::uint16_t misses = 0;
  std::uint16_t probed = 0;
};

inline StableTable<Access> accesses;

// Address bits 8 to 11 choose a group of four sets of L1, and of every set below them. One group is
// simulated. It is not the first or last, where aligned data and its padding lie.
inline constexpr unsigned set_groups = 16;
inline constexpr unsigned sampled_group = 6;
inline constexpr std::uint32_t sampled_address = sampled_group << 8;

// The buffer ends where bit 15 of its address clears, and has room for one more run after that.
inline constexpr std::size_t buffer_bytes = 16384;
inline constexpr std::size_t longest_run = 1024;

}  // namespace rafter::runtime
