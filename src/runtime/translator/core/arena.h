// This process's share of the arena. Unless it says otherwise, a function needs the RuntimeLock.
#pragma once

#include <span>
#include <string_view>

#include "runtime/common/sample_sender.h"
#include "wire/arena.h"

namespace rafter::runtime::arena {

// Maps the head, closes `descriptor`, and registers the process.
void open(int descriptor);

// These five need no lock.
wire::ArenaHead& head();
inline const wire::Settings& settings() { return head().settings; }
SampleSender& sender();
void note_refusal(wire::Refusal reason, std::string_view where);
// Ends the process, and with it the pass.
[[noreturn]] void refuse(wire::Refusal reason, std::string_view where = "");

wire::ProcessRecord& process();
std::uint32_t process_number();

// A forked child inherits none of its parent's chunks. The parent registers the child, so that the
// host keeps the parent's log for it.
wire::ProcessRecord* register_child();
void become(wire::ProcessRecord* child);
void forget(wire::ProcessRecord* child);

wire::Bank* new_bank(std::uint32_t thread, std::uint32_t region);
wire::CounterId new_counters(std::uint32_t count);
wire::CounterId counters_in_use();  // needs no lock
void log(wire::LogEntry entry, std::span<const wire::Note> notes,
         std::span<const std::uint8_t> text);

// Zeroed private memory. It needs no lock.
void* private_pages(std::size_t size);

}  // namespace rafter::runtime::arena
