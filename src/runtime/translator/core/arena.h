// This process's share of the arena. Unless it says otherwise, a function needs the RuntimeLock.
// One that cannot have the memory that it needs returns null, and the process goes on natively.
#pragma once

#include <span>
#include <string_view>

#include "runtime/common/sample_sender.h"
#include "wire/arena.h"

namespace rafter::runtime::arena {

// Maps the head, closes `descriptor`, and registers the process. False if there is no room.
bool open(int descriptor);

// These four need no lock.
wire::ArenaHead& head();
inline const wire::Settings& settings() { return head().settings; }
SampleSender& sender();
void note_refusal(wire::Refusal reason, std::string_view where);

wire::ProcessRecord& process();
// Whether the host has begun a stretch that the process's record is not of. It needs no lock.
bool is_behind_host();
std::uint32_t process_number();

// A forked child inherits none of its parent's chunks. The parent registers the child, so that the
// host keeps the parent's log for it.
wire::ProcessRecord* register_child();
void become(wire::ProcessRecord* child);
void forget(wire::ProcessRecord* child);

wire::Bank* new_bank(std::uint32_t thread, std::uint32_t region);
wire::CounterId new_counters(std::uint32_t count);
wire::CounterId counters_in_use();  // needs no lock
// Unless it is too large, or too many have been kept.
void keep_file(std::string_view path, std::uint64_t modified_ns, int descriptor,
               std::uint64_t size);
void log(wire::LogEntry entry, std::span<const wire::Note> notes,
         std::span<const std::uint8_t> text);

// Leaves the log and the counts to the host. Each bank is then empty, but for its first page and
// what `carry_over` gives it, and counters are numbered anew. False, with nothing changed, if there
// is no room.
using BankMover = void (*)(wire::Bank& past, wire::Bank& next, bool ends_stretch);
bool begin_new_record(std::span<wire::Bank* const> banks, BankMover carry_over);

}  // namespace rafter::runtime::arena
