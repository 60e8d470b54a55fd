// A trace is the translation of a straight run of blocks: it is entered at the top, falls through
// conditional branches and returns from calls, and leaves by exits.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "runtime/translator/core/stable_table.h"
#include "runtime/translator/core/thread.h"
#include "runtime/translator/markers/hooks.h"

namespace rafter::runtime {

// Registers whose program values are in their slots behind %gs.
struct Borrowed {
  Register pointer = no_register;  // into the access buffer
  Register temporary = no_register;
  Register counter = no_register;  // holds the block's count
  Register far = no_register;      // the address of an operand that %rip cannot reach
  bool lookup = false;             // rcx and r11
};

// A point in translated code where the program's state can be recovered.
struct Site {
  enum class Kind : std::uint8_t {
    clean,
    faults_only,  // the instruction's cost is already counted, so no other signal stops here
    repeating,    // a `rep` instruction: rcx is still to be taken from `units`
    unfetchable,  // the program has no code here
  };
  std::uint32_t code_offset = 0;
  wire::CounterId units = 0;
  wire::CounterId block = 0;
  std::uint16_t offset = 0;     // of the instruction, from the trace's start
  std::uint16_t block_end = 0;  // likewise
  Kind kind = Kind::clean;
  bool counted = false;  // the block's counter has been raised
  Borrowed borrowed;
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
  std::vector<std::uint32_t> incoming;  // exits that are linked to it
};

struct Exit {
  enum class Kind : std::uint8_t {
    miss,
    branch,
    system_call,
    buffer_full,
    changed_code,
    refusal,
    hook
  };
  Kind kind = Kind::miss;
  Hook hook = Hook::none;
  wire::Refusal refusal = wire::Refusal::none;
  std::uint64_t target = 0;  // in the program
  std::uint64_t code = 0;    // a branch's displacement; for the others, where to go on
  std::uint64_t stub = 0;
};

inline StableTable<Exit> exits;

}  // namespace rafter::runtime
