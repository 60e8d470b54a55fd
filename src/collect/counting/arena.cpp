#include "collect/counting/arena.h"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <ranges>
#include <thread>

#include "attach/attach.h"
#include "base/error.h"
#include "base/install.h"
#include "cachesim/set.h"
#include "isa/instruction.h"
#include "launch/family.h"
#include "launch/target.h"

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
  catalog.kept_copies = [this](const auto& path, auto modified_ns) {
    return kept_copy(path, modified_ns);
  };
}

Arena::~Arena() { catalog_.kept_copies = nullptr; }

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
  const auto each_entry = [&](const auto& take) {
    for (const wire::LogPosition& chunk : std::views::reverse(chunks)) {
      const std::byte* entries = at<wire::LogChunk>(chunk.chunk).entries.data();
      for (std::uint64_t position = 0; position < chunk.used;) {
        const auto& entry = *reinterpret_cast<const wire::LogEntry*>(entries + position);
        const std::span notes(reinterpret_cast<const wire::Note*>(&entry + 1), entry.notes);
        take(LoggedBlock{
            entry,
            symbols::generated_code.module,
            notes,
            {reinterpret_cast<const std::uint8_t*>(notes.data() + notes.size()), entry.text_size}});
        position += entry.size();
      }
    }
  };
  std::vector<symbols::ModuleId> modules{symbols::generated_code.module};
  std::vector<LoggedBlock> generated;
  bool is_jvm = false;  // which writes its perf map as it ends
  each_entry([&](const LoggedBlock& each) {
    if (each.entry.kind == wire::EntryKind::module) {
      const std::string_view path(reinterpret_cast<const char*>(each.text.data()),
                                  each.text.size());
      modules.push_back(catalog_.module_at(path, each.entry.offset));
      is_jvm = is_jvm || path.ends_with("/libjvm.so");
    } else if (each.entry.module == 0) {
      generated.push_back(each);
    }
  });
  jit_blocks_.begin_process(process.id, generated, is_jvm);
  each_entry([&](const LoggedBlock& each) {
    wire::LogEntry entry = each.entry;
    if (entry.kind == wire::EntryKind::module || entry.kind == wire::EntryKind::jit_symbol) return;
    const std::optional<std::uint64_t> named = jit_blocks_.offset_of(each);
    entry.offset = named.value_or(entry.offset);
    reader.entry(
        {entry, named ? symbols::jit_module : modules.at(entry.module), each.notes, each.text});
  });
  reader.process_end();
}

std::optional<symbols::Catalog::Copy> Arena::kept_copy(
    const std::string& path, std::optional<std::uint64_t> modified_ns) const {
  for (wire::Offset each = head().kept_files; each != 0; each = at<wire::KeptFile>(each).next) {
    const auto& kept = at<wire::KeptFile>(each);
    const std::string_view name = kept.path.data();
    if ((name == path || name == path + " (deleted)") &&
        modified_ns.value_or(kept.modified_ns) == kept.modified_ns)
      return {{kept.modified_ns, {reinterpret_cast<const char*>(&kept + 1), kept.size}}};
  }
  return std::nullopt;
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

void Arena::let_go() {
  constexpr double patience = 1;
  head().lets_go = true;
  const double deadline = launch::monotonic_seconds() + patience;
  for (bool must_look = true; must_look && launch::monotonic_seconds() < deadline;) {
    must_look = false;
    take_new_processes();
    for (const auto& [offset, tracked] : processes_) {
      const auto& process = at<wire::ProcessRecord>(offset);
      if (tracked.is_read || process.is_past || launch::threads_of(process.id).empty()) continue;
      // Once it is leaving, no thread begins another wait in the translator.
      const bool has_left = process.leaving;
      if constexpr (isa::host_is_x86) {
        if (attach::release_sleepers(process.id, process.way_out) || !has_left) must_look = true;
      }
    }
    if (must_look) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

Descriptor Arena::copy() const {
  // A process may have been killed while it moved its counts.
  for (const double deadline = launch::monotonic_seconds() + 1;;) {
    const std::uint32_t ended = head().renewals_ended;
    Descriptor copy = memory_.copy();
    if (head().renewals_begun == ended || launch::monotonic_seconds() > deadline) return copy;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace rafter::collect
