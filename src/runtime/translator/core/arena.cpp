#include "runtime/translator/core/arena.h"

#include <sys/mman.h>

#include "runtime/common/system_call.h"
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
wire::LogChunk* chunk;
wire::CounterId counters_used = 4;  // the first take what is counted after the rest have run out

// No descriptor stays open. Asked to grow nothing, `mremap` maps the head's file once more.
template <class Chunk>
Chunk* allocate(Offset& offset) {
  offset = head().next_free.fetch_add(sizeof(Chunk));
  const Offset end = offset + sizeof(Chunk);
  const long start = system_call(SYS_mremap, mapped_head, 0, end, MREMAP_MAYMOVE);
  if (failed(start) || end > head().size) refuse(Refusal::out_of_memory);
  system_call(SYS_munmap, start, offset);
  return pointer_to<Chunk>(start + offset);
}

template <class Chunk>
Chunk* keep_from_children(Chunk* memory) {
  system_call(SYS_madvise, memory, sizeof(Chunk), MADV_DONTFORK);
  return memory;
}

wire::LogPosition log_end() {
  return chunk != nullptr ? wire::LogPosition{record->log, chunk->used} : record->inherited;
}

}  // namespace

wire::ArenaHead& head() { return *mapped_head; }
SampleSender& sender() { return the_sender; }
wire::ProcessRecord& process() { return *record; }
std::uint32_t process_number() { return number; }

void open(int descriptor) {
  Offset size = 0;
  if (pread(descriptor, &size, sizeof size, offsetof(wire::ArenaHead, head_end)) < 0) _exit(125);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) _exit(125);
  close(descriptor);
  madvise(memory, size, MADV_DONTDUMP);
  mapped_head = static_cast<wire::ArenaHead*>(memory);
  the_sender.attach(pointer_to<wire::Mailbox>(address_of(memory) + head().mailbox));
  become(register_child());
}

void note_refusal(Refusal reason, std::string_view where) {
  Refusal earlier = head().refusal;
  if (earlier != Refusal::none && earlier != Refusal::child_not_followed) return;
  if (earlier == reason || !head().refusal.compare_exchange_strong(earlier, reason)) return;
  head().refused_at = {};
  where.copy(head().refused_at.data(), head().refused_at.size() - 1);
}

void refuse(Refusal reason, std::string_view where) {
  note_refusal(reason, where);
  for (;;) system_call(SYS_exit_group, 125);
}

wire::ProcessRecord* register_child() {
  auto* child = allocate<wire::ProcessRecord>(child_offset);
  if (record != nullptr) {
    child->parent = record_offset;
    child->role = record->role;
    child->inherited = log_end();
  }
  child->next = head().new_processes;
  while (!head().new_processes.compare_exchange_weak(child->next, child_offset)) {
  }
  return child;
}

void become(wire::ProcessRecord* child) {
  record = keep_from_children(child);
  record_offset = child_offset;
  record->id = static_cast<int>(system_call(SYS_getpid));
  number = ++head().processes;
  chunk = nullptr;
}

void forget(wire::ProcessRecord* child) { system_call(SYS_munmap, child, sizeof *child); }

wire::Bank* new_bank(std::uint32_t thread, std::uint32_t region) {
  Offset offset = 0;
  wire::Bank* bank = keep_from_children(allocate<wire::Bank>(offset));
  bank->self = offset;
  bank->thread = thread;
  bank->region = region;
  bank->next = record->banks;
  record->banks = offset;
  return bank;
}

wire::CounterId new_counters(std::uint32_t count) {
  if (counters_used + count > wire::most_counters) {
    note_refusal(Refusal::too_much_code, "");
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
  if (chunk == nullptr || chunk->used + entry.size() > chunk->entries.size()) {
    const wire::LogPosition previous = log_end();
    if (chunk != nullptr) system_call(SYS_munmap, chunk, sizeof *chunk);
    Offset offset = 0;
    chunk = keep_from_children(allocate<wire::LogChunk>(offset));
    chunk->previous = previous;
    record->log = offset;
  }
  std::byte* at = chunk->entries.data() + chunk->used;
  for (const std::span<const std::byte> part : {std::as_bytes(std::span<wire::LogEntry>(&entry, 1)),
                                                std::as_bytes(notes), std::as_bytes(text)}) {
    at = std::ranges::copy(part, at).out;
  }
  chunk->used.store(chunk->used + entry.size(), std::memory_order_release);
}

void* private_pages(std::size_t size) {
  const long start = system_call(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (failed(start)) refuse(Refusal::out_of_memory);
  return pointer_to<void>(start);
}

}  // namespace rafter::runtime::arena
