#include "runtime/translator/core/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "runtime/common/system_call.h"
#include "runtime/translator/core/errands.h"
#include "runtime/translator/core/stubs.h"

namespace rafter::runtime::arena {
namespace {

using wire::Offset;
using wire::Refusal;

wire::ArenaHead* mapped_head;
SampleSender the_sender;
wire::ProcessRecord* record;
Offset record_offset;
Offset child_offset;
std::uint32_t number;
std::atomic<std::uint32_t> own_stretch;
wire::LogChunk* chunk;
// Those below take what is counted after the rest have run out.
constexpr wire::CounterId first_counter = 1 + wire::counters_per_access;
wire::CounterId counters_used = first_counter;
std::vector<std::byte> lasting_entries;  // those that every record's log must have

// No descriptor stays open. Asked to grow nothing, `mremap` maps the head's file once more.
template <class Chunk>
Chunk* allocate(Offset& offset, std::uint64_t bytes = sizeof(Chunk)) {
  offset = head().next_free.fetch_add(bytes);
  const Offset end = offset + bytes;
  const long start = system_call(SYS_mremap, mapped_head, 0, end, MREMAP_MAYMOVE);
  const bool fits = !failed(start) && end <= head().size;
  if (!failed(start)) system_call(SYS_munmap, start, fits ? offset : end);
  if (!fits) errands::give_up(Refusal::out_of_memory);
  return fits ? pointer_to<Chunk>(start + offset) : nullptr;
}

template <class Chunk>
Chunk* keep_from_children(Chunk* memory) {
  if (memory != nullptr) system_call(SYS_madvise, memory, sizeof(Chunk), MADV_DONTFORK);
  return memory;
}

wire::LogPosition log_end() {
  return chunk != nullptr ? wire::LogPosition{record->log, chunk->used} : record->inherited;
}

void announce(wire::ProcessRecord& added, Offset offset) {
  added.way_out = {address_of(rafter_system_call_made), address_of(rafter_on_stopped_call)};
  added.next = head().new_processes;
  while (!head().new_processes.compare_exchange_weak(added.next, offset)) {
  }
}

void append(std::size_t size, std::initializer_list<std::span<const std::byte>> parts) {
  if (chunk == nullptr || chunk->used + size > chunk->entries.size()) {
    Offset offset = 0;
    wire::LogChunk* added = keep_from_children(allocate<wire::LogChunk>(offset));
    if (added == nullptr) return;
    added->previous = log_end();
    if (chunk != nullptr) system_call(SYS_munmap, chunk, sizeof *chunk);
    chunk = added;
    record->log = offset;
  }
  std::byte* at = chunk->entries.data() + chunk->used;
  for (const std::span<const std::byte> part : parts) at = std::ranges::copy(part, at).out;
  chunk->used.store(chunk->used + size, std::memory_order_release);
}

}  // namespace

wire::ArenaHead& head() { return *mapped_head; }
SampleSender& sender() { return the_sender; }
wire::ProcessRecord& process() { return *record; }
std::uint32_t process_number() { return number; }
bool is_behind_host() { return own_stretch != head().stretch; }

bool open(int descriptor) {
  Offset size = 0;
  pread(descriptor, &size, sizeof size, offsetof(wire::ArenaHead, head_end));
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (constexpr Refusal reason = Refusal::out_of_memory; memory == MAP_FAILED)
    pwrite(descriptor, &reason, sizeof reason, offsetof(wire::ArenaHead, refusal));
  close(descriptor);
  if (memory == MAP_FAILED) return false;
  madvise(memory, size, MADV_DONTDUMP);
  mapped_head = static_cast<wire::ArenaHead*>(memory);
  the_sender.attach(pointer_to<wire::Mailbox>(address_of(memory) + head().mailbox));
  wire::ProcessRecord* own = register_child();
  if (own != nullptr) become(own);
  return own != nullptr;
}

void note_refusal(Refusal reason, std::string_view where) {
  Refusal earlier = head().refusal;
  if (earlier != Refusal::none && earlier != Refusal::child_not_followed) return;
  if (earlier == reason || !head().refusal.compare_exchange_strong(earlier, reason)) return;
  head().refused_at = {};
  where.copy(head().refused_at.data(), head().refused_at.size() - 1);
}

wire::ProcessRecord* register_child() {
  auto* child = allocate<wire::ProcessRecord>(child_offset);
  if (child == nullptr) return nullptr;
  if (record != nullptr) {
    child->parent = record_offset;
    child->role = record->role;
    child->inherited = log_end();
  }
  child->stretch = head().stretch;
  announce(*child, child_offset);
  return child;
}

void become(wire::ProcessRecord* child) {
  record = keep_from_children(child);
  record_offset = child_offset;
  own_stretch = record->stretch;
  record->id = static_cast<int>(system_call(SYS_getpid));
  number = ++head().processes;
  chunk = nullptr;
}

void forget(wire::ProcessRecord* child) { system_call(SYS_munmap, child, sizeof *child); }

wire::Bank* new_bank(std::uint32_t thread, std::uint32_t region) {
  Offset offset = 0;
  wire::Bank* bank = keep_from_children(allocate<wire::Bank>(offset));
  if (bank == nullptr) return nullptr;
  bank->self = offset;
  bank->thread = thread;
  bank->region = region;
  bank->next = record->banks;
  record->banks = offset;
  return bank;
}

void keep_file(std::string_view path, std::uint64_t modified_ns, int descriptor,
               std::uint64_t size) {
  constexpr std::uint64_t most_kept_bytes = 4 * wire::KeptFile::largest;
  const std::uint64_t bytes = sizeof(wire::KeptFile) + (size + 4095) / 4096 * 4096;
  if (size > wire::KeptFile::largest) return;
  // Under a limit on its address space, the process needs the arena for its counts.
  if (head().kept_bytes.fetch_add(bytes) + bytes > std::min(most_kept_bytes, head().size / 64))
    return;
  Offset offset = 0;
  auto* kept = allocate<wire::KeptFile>(offset, bytes);
  if (kept == nullptr) return;
  kept->modified_ns = modified_ns;
  kept->size = std::max(pread(descriptor, kept + 1, size, 0), 0L);
  path.copy(kept->path.data(), kept->path.size() - 1);
  kept->next = head().kept_files;
  while (!head().kept_files.compare_exchange_weak(kept->next, offset)) {
  }
  system_call(SYS_munmap, kept, bytes);
}

wire::CounterId new_counters(std::uint32_t count) {
  if (counters_used > wire::most_counters / 8 * 7) errands::wanted |= errands::renew;
  if (counters_used + count > wire::most_counters) {
    errands::give_up(Refusal::too_much_code);
    return 1;
  }
  counters_used += count;
  return counters_used - count;
}

wire::CounterId counters_in_use() { return counters_used; }

void log(wire::LogEntry entry, std::span<const wire::Note> notes,
         std::span<const std::uint8_t> text) {
  entry.notes = notes.size();
  entry.text_size = text.size();
  const auto fixed = std::as_bytes(std::span<wire::LogEntry>(&entry, 1));
  append(entry.size(), {fixed, std::as_bytes(notes), std::as_bytes(text)});
  using Kind = wire::EntryKind;
  if (entry.kind != Kind::module && entry.kind != Kind::global &&
      entry.kind != Kind::small_blocks && entry.kind != Kind::jit_symbol)
    return;
  lasting_entries.resize(lasting_entries.size() + entry.size());
  std::byte* copy = &lasting_entries[lasting_entries.size() - entry.size()];
  std::ranges::copy(std::as_bytes(text), std::ranges::copy(fixed, copy).out);
}

bool begin_new_record(std::span<wire::Bank* const> banks, BankMover carry_over) {
  std::vector<std::pair<wire::Bank*, Offset>> successors(banks.size());
  for (auto& [next, offset] : successors) next = keep_from_children(allocate<wire::Bank>(offset));
  Offset fresh_offset = 0;
  wire::ProcessRecord* fresh = keep_from_children(allocate<wire::ProcessRecord>(fresh_offset));
  if (errands::is_wanted(errands::go_native)) {
    for (const auto& [next, offset] : successors) {
      if (next != nullptr) system_call(SYS_munmap, next, sizeof *next);
    }
    return false;
  }
  const std::uint32_t stretch = head().stretch;
  ++head().renewals_begun;
  // The host keeps the old pages, and each successor takes its bank's address. No counter is read.
  for (auto live = banks.begin(); const auto& [next, offset] : successors) {
    wire::Bank* past = *live++;
    std::memcpy(static_cast<void*>(next), past, offsetof(wire::Bank, counters));
    next->next = fresh->banks.exchange(offset);
    next->self = offset;
    carry_over(*past, *next, stretch != own_stretch);
    system_call(SYS_mremap, next, sizeof *next, sizeof *next, MREMAP_MAYMOVE | MREMAP_FIXED, past);
  }
  fresh->role = record->role;
  fresh->id = record->id.load();
  record->is_continued = stretch == own_stretch;
  own_stretch = fresh->stretch = stretch;
  announce(*fresh, fresh_offset);
  if (chunk != nullptr) system_call(SYS_munmap, std::exchange(chunk, nullptr), sizeof *chunk);
  record->is_past = true;
  forget(std::exchange(record, fresh));
  record_offset = fresh_offset;
  counters_used = first_counter;
  for (std::span<const std::byte> rest = lasting_entries; !rest.empty();) {
    const std::size_t size = reinterpret_cast<const wire::LogEntry*>(rest.data())->size();
    append(size, {rest.first(size)});
    rest = rest.subspan(size);
  }
  ++head().renewals_ended;
  return true;
}

}  // namespace rafter::runtime::arena
