// The traces of this process, and the links between them. All of it needs the RuntimeLock.
#pragma once

#include <cstdint>

#include "runtime/translator/code/trace.h"

namespace rafter::runtime::code_cache {

// The translation of the code at `address`, made now if need be.
Trace& trace_at(std::uint64_t address, Mode mode);
inline std::uint64_t entry_for(const Thread& thread, std::uint64_t address) {
  return trace_at(address, thread.pacing.mode()).entry;
}
// Likewise, and later searches of `table` find it.
Trace& look_up(std::uint64_t address, Mode mode, Lookup table);

// Replaces a hot trace by one that is tuned to what `bank` has counted of it.
void tune(Trace& hot, const wire::Bank& bank);

// Makes a branch go straight to its target, if that is translated.
void link(std::uint32_t exit);

// Drops every trace that was made from bytes in [begin, end). When more has been dropped than is
// left, it asks for the cache to be renewed.
void drop(std::uint64_t begin, std::uint64_t end);
// Frees all traces. No thread may be in one.
void clear();

// Empties the tables of indirect targets, so that their entries are written anew.
void forget_lookups();

struct Place {
  const Trace* trace = nullptr;  // null if the code is part of none
  const Site* site = nullptr;    // the next one, or the trace's last
  bool exact = false;
  // Whether the code that ran last was not the program's, but a hook's or a counter's.
  bool follows_hook = false;
  bool follows_counting = false;
};
Place place_of(std::uint64_t translated);

}  // namespace rafter::runtime::code_cache
