#include "collect/counting/arena.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <ranges>

#include "base/error.h"
#include "base/install.h"
#include "cachesim/set.h"

namespace rafter::collect {
namespace {

// Enough for a short program to be simulated in full, at a cost of a tenth of a second or so.
constexpr std::int64_t exact_accesses = 4'000'000;

constexpr std::size_t whole_pages(std::size_t bytes) { return (bytes + 4095) / 4096 * 4096; }

std::size_t wanted_bytes() {
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  return std::min<std::size_t>(std::size_t{1} << 45, limit.rlim_cur / 2 / 4096 * 4096);
}

}  // namespace

Arena::Arena(const wire::Settings& settings, std::size_t mailbox_bytes, symbols::Catalog& catalog)
    : memory_(wanted_bytes(), 4 * sizeof(wire::Bank)), catalog_(catalog) {
  wire::ArenaHead& layout = head();
  layout.settings = settings;
  injected_file("rafter-loader").string().copy(layout.settings.loader.data(), PATH_MAX - 1);
  launch::path_of_descriptor(descriptor())
      .copy(layout.settings.arena_path.data(), layout.settings.arena_path.size() - 1);
  layout.size = memory_.size();
  layout.mailbox = whole_pages(sizeof layout);
  layout.shared_cache = layout.mailbox + whole_pages(mailbox_bytes);
  const wire::CacheShape& last = settings.caches.back();
  layout.next_free = layout.head_end =
      layout.shared_cache + whole_pages(sizeof(cachesim::Set) * settings.last_levels *
                                        (last.sets + settings.directory.sets));
  layout.exact_accesses_left = exact_accesses;
}

std::span<std::byte> Arena::mailbox() const {
  return {memory_.data() + head().mailbox, head().shared_cache - head().mailbox};
}

UsedPages Arena::used_pages(const wire::Bank& bank) const {
  UsedPages used;
  const off_t begin = reinterpret_cast<const std::byte*>(bank.counters.data()) - memory_.data();
  const off_t end = begin + static_cast<off_t>(sizeof bank.counters);
  for (off_t at = begin; (at = lseek(descriptor(), at, SEEK_DATA)) >= begin && at < end;) {
    for (const off_t hole = std::min(lseek(descriptor(), at, SEEK_HOLE), end); at < hole;
         at += 4096)
      used.pages[(at - begin) / 4096] = true;
  }
  return used;
}

void Arena::take_new_processes() {
  for (wire::Offset each = head().new_processes.exchange(0); each != 0;
       each = at<wire::ProcessRecord>(each).next) {
    processes_[each];
    if (const wire::Offset parent = at<wire::ProcessRecord>(each).parent)
      ++processes_[parent].children;
  }
}

void Arena::read(const wire::ProcessRecord& process, const Reader& reader) {
  std::vector<const wire::Bank*> banks;
  for (wire::Offset bank = process.banks; bank != 0; bank = banks.back()->next)
    banks.push_back(&at<wire::Bank>(bank));
  if (!reader.process(process, banks)) return;

  std::vector<wire::LogPosition> chunks;
  const wire::Offset newest = process.log;
  for (wire::LogPosition chunk = newest != 0
                                     ? wire::LogPosition{newest, at<wire::LogChunk>(newest).used}
                                     : process.inherited;
       chunk.chunk != 0; chunk = at<wire::LogChunk>(chunk.chunk).previous) {
    chunks.push_back(chunk);
  }
  std::vector<symbols::ModuleId> modules{symbols::generated_code.module};
  for (const wire::LogPosition& chunk : std::views::reverse(chunks)) {
    const std::byte* entries = at<wire::LogChunk>(chunk.chunk).entries.data();
    for (std::uint64_t position = 0; position < chunk.used;) {
      const auto& entry = *reinterpret_cast<const wire::LogEntry*>(entries + position);
      const std::span notes(reinterpret_cast<const wire::Note*>(&entry + 1), entry.notes);
      const std::span text(reinterpret_cast<const std::uint8_t*>(notes.data() + notes.size()),
                           entry.text_size);
      if (entry.kind == wire::EntryKind::module) {
        modules.push_back(catalog_.module_at(
            {reinterpret_cast<const char*>(text.data()), text.size()}, entry.offset));
      } else {
        reader.entry({entry, modules.at(entry.module), notes, text});
      }
      position += entry.size();
    }
  }
  reader.process_end();
}

void Arena::free_log(wire::Offset process) {
  while (process != 0 && processes_[process].is_read && processes_[process].children == 0) {
    const auto& record = at<wire::ProcessRecord>(process);
    for (wire::Offset chunk = record.log; chunk != 0 && chunk != record.inherited.chunk;) {
      memory_.release(std::exchange(chunk, at<wire::LogChunk>(chunk).previous.chunk),
                      sizeof(wire::LogChunk));
    }
    const wire::Offset parent = record.parent;
    memory_.release(process, sizeof record);
    processes_.erase(process);
    if (parent != 0) --processes_[parent].children;
    process = parent;
  }
}

void Arena::read_finished(const Reader& reader) {
  std::vector<wire::Offset> finished;
  for (const auto& [offset, tracked] : processes_) {
    const auto& process = at<wire::ProcessRecord>(offset);
    if (!tracked.is_read &&
        (process.is_past || (process.leaving && kill(process.id, 0) != 0 && errno == ESRCH)))
      finished.push_back(offset);
  }
  // Only now are all the children of those processes sure to be known.
  take_new_processes();
  for (const wire::Offset offset : finished) {
    const auto& process = at<wire::ProcessRecord>(offset);
    read(process, reader);
    for (wire::Offset bank = process.banks; bank != 0;) {
      memory_.release(std::exchange(bank, at<wire::Bank>(bank).next), sizeof(wire::Bank));
    }
    processes_[offset].is_read = true;
    free_log(offset);
  }
}

void Arena::read_rest(const Reader& reader) {
  take_new_processes();
  for (const auto& [offset, tracked] : processes_) {
    if (!tracked.is_read) read(at<wire::ProcessRecord>(offset), reader);
  }
}

}  // namespace rafter::collect
