// How an indirect branch finds its translation without touching the flags.
//
// The branch spills rcx and r11, puts its target in r11, and jumps through a table indexed by the
// target's low 16 bits. That leads to a chain of entries, each of which compares r11 with its own
// address and either restores the two registers or goes on to the next. The last is the runtime.
#pragma once

#include <cstdint>

#include "runtime/translator/code/trace.h"
#include "runtime/translator/x86/assembler.h"

namespace rafter::runtime::lookup {

// After the program is mapped.
void set_up();
// Before the first trace of a mode is written.
void prepare(Mode mode);
// After the regions and the exits have been emptied.
void clear();

void emit_search(Assembler& code, Lookup table, Mode mode);

// Falls through, with rcx and r11 restored, if r11 is `address`. Otherwise searches.
void emit_return_pad(Assembler& code, std::uint64_t address, Mode mode);

// How often a thread that has started others has passed a marker. Once it is not zero, new entries
// send a thread to the runtime if it has not seen the latest change.
std::atomic<std::uint32_t>& region_changes();

// Falls through likewise. Returns the entry, which nothing reaches until it is inserted.
std::uint64_t emit_entry(Assembler& code, std::uint64_t address, Lookup table);
void insert(Lookup table, Mode mode, std::uint64_t address, std::uint64_t entry);
void remove(Lookup table, Mode mode, std::uint64_t address, std::uint64_t entry);

}  // namespace rafter::runtime::lookup
