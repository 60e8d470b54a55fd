// A trace is the translation of a straight run of blocks: it is entered at the top, falls through
// conditional branches and returns from calls, and leaves by exits. It leads only to traces of its
// own Mode.
#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "runtime/translator/code/hooks.h"
#include "runtime/translator/core/stable_table.h"
#include "runtime/translator/thread/thread.h"

namespace rafter::runtime {

// Registers whose program values are in their slots behind %gs.
struct Borrowed {
  Register pointer = no_register;  // into the access buffer
  Register temporary = no_register;
  Register counter = no_register;  // holds the block's count
  Register limit = no_register;    // of a counted loop's index; it has the counter's slot
  Register far = no_register;      // the address of an operand that %rip cannot reach
  bool lookup = false;             // the two that a look-up uses
};

// A point in translated code where the program's state can be recovered.
struct Site {
  enum class Kind : std::uint8_t {
    clean,
    faults_only,  // the instruction's cost is already counted, so no other signal stops here
    repeating,    // a string instruction: what it has left is still to be taken from `units`
    unfetchable,  // the program has no code here
  };
  std::uint32_t code_offset = 0;
  wire::CounterId units = 0;
  wire::CounterId block = 0;
  std::uint16_t offset = 0;     // of the instruction, from the trace's start
  std::uint16_t block_end = 0;  // likewise, of the last block that has the same counter
  Kind kind = Kind::clean;
  std::uint8_t own_bytes = 0;        // of code that is not the program's, just before it
  std::uint8_t uncounted_trips = 0;  // that the counter's register lacks, in copies of a loop
  bool counted : 1 = false;          // the block's counter has been raised
  bool is_paced : 1 = false;         // its block cannot run without a pace check
  Borrowed borrowed;
};

// Of a loop whose trips are counted before it starts; see x86/counted_loop.h.
struct LoopIndex {
  Register name = no_register;
  bool is_wide = false;  // or else only its low 32 bits are compared
  std::int32_t stride = 0;
  wire::CounterId block = 0;
  std::uint16_t advanced_at = 0;  // the offset of the instruction that adds the stride

  // After the trip that has come to `offset`.
  std::uint64_t trips_left(std::uint64_t index, std::uint64_t limit, std::uint16_t offset) const {
    const std::uint64_t compared = offset > advanced_at ? index : index + stride;
    const std::uint64_t distance = stride > 0 ? limit - compared : compared - limit;
    return (is_wide ? distance : distance & UINT32_MAX) / std::abs(stride);
  }
};

// Indirect calls are looked up apart from jumps, which shows where functions begin.
enum class Lookup : std::uint8_t { jump, call };

struct Trace {
  std::uint64_t start = 0;  // in the program
  std::uint64_t end = 0;
  std::uint32_t module = 0;
  std::uint64_t offset = 0;
  std::uint64_t entry = 0;  // in the cache
  std::uint64_t code_end = 0;
  std::array<std::uint64_t, 2> lookup_entries{};
  std::vector<Site> sites;
  std::vector<LoopIndex> indices;
  std::vector<std::uint32_t> incoming;  // exits that are linked to it
  // Its blocks' counters follow each other, until it is tuned; see x86/tuning.h.
  wire::CounterId first_counter = 0;
  std::uint16_t tunable_blocks = 0;
  std::vector<std::uint16_t> derived_at;  // where blocks begin whose counts are derived, ascending
  std::uint32_t hook_bytes = 0;           // at the start of its code
  Mode mode = Mode::counting;
  bool is_traced = false;  // its accesses are
  // The counters of its accesses, as in wire::Evidence, and one that says whether a bank has them.
  std::vector<std::pair<wire::CounterId, wire::CounterId>> accesses;
  wire::CounterId is_watched = 0;
  // The counters that tell its work, and whether its callers have been looked for; see calls/.
  wire::CounterId counts_begin = 0;
  wire::CounterId counts_end = 0;
  bool has_led_to_callers = false;
};

// A check of a counter that runs up to zero; see clock/pace.h.
struct Pace {
  static constexpr std::uint32_t parts = 16;

  Trace* trace = nullptr;
  wire::CounterId counter = 0;
  std::uint32_t key = 0;   // equal for all translations of the code, in every run
  std::uint32_t work = 0;  // of one count, in parts of an instruction
  Register held_in = no_register;

  std::uint64_t work_of(std::uint64_t counts) const { return counts * work / parts; }
  std::uint64_t counts_for(std::uint64_t wanted) const { return wanted * parts / work; }
};

struct Exit {
  enum class Kind : std::uint8_t {
    miss,
    branch,
    system_call,
    buffer_full,
    path_full,
    changed_code,
    refusal,
    hook,
    pace
  };
  Kind kind = Kind::miss;
  Hook hook = Hook::none;
  Mode mode = Mode::counting;  // of a branch or a system call
  union {
    wire::Refusal refusal;
    std::uint32_t pace = 0;
  };
  std::uint64_t target = 0;  // in the program
  std::uint64_t code = 0;    // a branch's displacement; for the others, where to go on
  std::uint64_t stub = 0;
};

inline StableTable<Exit> exits;
inline StableTable<Pace> paces;

}  // namespace rafter::runtime
