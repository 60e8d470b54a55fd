// The sparse file in which translated processes leave their counts. Each process maps the head,
// takes chunks from the rest, and links them by their offsets. The host reads them when the process
// is gone, so a crash loses nothing.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "wire/attach.h"
#include "wire/bursts.h"
#include "wire/calls.h"
#include "wire/executable.h"
#include "wire/objects.h"
#include "wire/python.h"
#include "wire/regions.h"

namespace rafter::wire {

using Offset = std::uint64_t;  // 0 is "none"

// Why a process went on natively. The first is kept.
enum class Refusal : std::uint32_t {
  none,
  uses_gs,
  shadow_stack,
  far_transfer,
  unknown_instruction,
  out_of_memory,
  too_much_code,
  cannot_load,
  old_processor,
  starts_cuda,
  thread_is_stuck,
  child_not_followed,  // it ran natively from its start, unsampled
  // Only after attaching.
  restartable_sequences,
  runs_another_program,
  host_is_silent,
};

struct CacheShape {
  std::uint32_t sets = 0;  // 0 if the level is absent
  std::uint32_t ways = 0;
};

// When accesses are traced. Unless that is always, time is sampled.
enum class Tracing : std::uint8_t { never, in_bursts, always };

struct Settings {
  Tracing tracing = Tracing::never;
  bool short_bursts = false;      // for tests: change between counting and tracing very often
  bool all_sets = false;          // simulate every cache set
  bool no_linking = false;        // for tests: return to the runtime after every trace
  bool far_cache = false;         // for tests: translated code cannot reach the program's data
  bool objects = false;           // follow what the data is; it needs tracing
  bool paths = false;             // send paths; it needs tracing
  bool python_places = false;     // count for each place of a Python program apart
  bool stacks = true;             // in the count pass, a tick sends the stack
  std::uint64_t interval_ns = 0;  // between a thread's reports of its counters; 0 for none
  std::uint32_t cpus = 1;         // that the program may use
  bool has_nodes = false;         // the machine has more than one NUMA node
  std::array<std::uint16_t, 4096> node_of_cpu{};
  std::array<CacheShape, 3> caches;
  CacheShape directory;           // of a victim L3; see cachesim/hierarchy.h
  std::uint16_t last_levels = 1;  // one for each socket or complex
  std::array<std::uint16_t, 4096> last_level_of_cpu{};
  std::array<char, 256> function{};  // that --region names
  Path loader{};
  std::array<char, 64> arena_path{};
};

struct ArenaHead {
  Settings settings;
  std::uint64_t size;  // of the file
  Offset mailbox;
  Offset shared_cache;  // for each last level, its sets and then its directory's
  Offset head_end;
  std::atomic<Offset> next_free;
  std::atomic<Offset> new_processes;  // a list that the host takes whole
  std::atomic<std::uint32_t> processes;
  std::atomic<Offset> kept_files;  // a list
  std::atomic<std::uint64_t> kept_bytes;
  std::atomic<ContextId> contexts;
  std::atomic<ObjectId> objects;                  // numbered so far, beyond the fixed ones
  std::atomic<std::int64_t> exact_accesses_left;  // every set is simulated until they are spent
  std::atomic<bool> reads_clock;                  // a hint that the program may time itself
  std::atomic<Refusal> refusal;
  std::array<char, 256> refused_at;     // a program or module
  std::atomic<bool> has_ended_program;  // for want of the memory to let it go on
  // While these differ, counts are on their way from one record to another.
  std::atomic<std::uint32_t> renewals_begun;
  std::atomic<std::uint32_t> renewals_ended;
  Attachment attachment;
  // The host's orders. A process begins a new record for each stretch of the run, and goes on
  // natively, unsampled, when it is let go.
  alignas(64) std::atomic<std::uint32_t> stretch;
  std::atomic<bool> lets_go;
  alignas(64) Schedule schedule;
  alignas(64) PythonPlaces python;
};

// Counters are numbered per process. A forked child goes on from its parent's numbers and log.
using CounterId = std::uint32_t;
inline constexpr CounterId entries_counter = 0;  // how often the bank's region was begun
inline constexpr CounterId most_counters = 1U << 22;

// One thread's counters for one region and one place. %gs points here while the thread is there.
struct Bank {
  Offset next;
  Offset self;
  std::uint32_t thread;  // numbered per process
  Whereabouts region;
  PlaceId place;
  // Only for the thread: where it is in its list, and its bank for that region outside any place.
  std::uint32_t index;
  Bank* placeless;
  alignas(64) std::array<std::byte, 4096 - 64> scratch;
  // Where translated code watches a counter, it runs up to zero, and `advances` has the rest.
  std::array<std::uint64_t, most_counters> counters;
  std::array<std::uint64_t, most_counters> advances;
  CellTable cells;
  EvidenceTable evidence;
  CallTable calls;

  std::uint64_t count(CounterId id) const {
    return id < most_counters ? counters[id] + advances[id] : 0;
  }
};

// A copy of a library that was written just before it was loaded, and may be removed at once.
struct KeptFile {
  static constexpr std::uint64_t largest = std::uint64_t{64} << 20;
  alignas(4096) Offset next;
  std::uint64_t modified_ns;
  std::uint64_t size;  // of its bytes, which follow
  Path path;
};

struct LogPosition {
  Offset chunk = 0;
  std::uint64_t used = 0;
};

struct LogChunk {
  LogPosition previous;
  std::atomic<std::uint64_t> used;
  alignas(64) std::array<std::byte, (std::size_t{1} << 20) - 64> entries;
};

struct ProcessRecord {
  alignas(4096) Offset next;
  Offset parent;          // whose log this one continues
  LogPosition inherited;  // how much of it
  std::int32_t role;      // as in ranks.h
  std::atomic<std::int32_t> id;
  std::atomic<bool> leaving;  // it is about to exit, or to run another program
  std::atomic<bool> is_past;  // it holds what a process counted before it began a new record
  bool is_continued;          // and that one is of the same stretch
  std::uint32_t stretch;
  WayOut way_out;
  std::atomic<Offset> log;  // its newest chunk
  std::atomic<Offset> banks;
};

enum class EntryKind : std::uint8_t {
  module,        // the text is a path; modules are numbered from 1, and 0 is generated code
  block,         // the text is straight-line code that ran `counter` times
  shortfall,     // the end of a block, which a signal or a branch cut off `counter` times
  call_target,   // of an indirect call
  global,        // object `counter` is the variable that the text names, of `offset` bytes
  small_blocks,  // object `counter` is the small heap blocks that the call before `offset` made
  jit_symbol,    // the text names the `counter` bytes of generated code at the address `offset`
};

// Followed by its notes and its text, and padded to 8 bytes.
struct LogEntry {
  EntryKind kind;
  bool is_traced;  // the block's accesses are
  std::uint16_t notes;
  std::uint16_t text_size;
  std::uint32_t module;
  CounterId counter;
  CounterId not_taken;  // counts the final branch's falling through; 0 if there is none
  std::uint64_t offset;

  std::size_t size() const;
};

struct Note {
  enum class Kind : std::uint16_t {
    units,            // the instruction's isa::Unit
    traffic,          // the counters of one access; see wire/bursts.h
    written_traffic,  // likewise, of an access that writes, so that half of them are write-backs
    joins,            // its access is recorded as part of the one with this counter
  };
  Kind kind;
  std::uint16_t at;  // the instruction's offset in the text
  CounterId counter;
};

inline std::size_t LogEntry::size() const {
  return (sizeof(LogEntry) + notes * sizeof(Note) + text_size + 7) & ~std::size_t{7};
}

}  // namespace rafter::wire
