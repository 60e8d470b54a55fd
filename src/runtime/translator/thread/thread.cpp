#include "runtime/translator/thread/thread.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/errands.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/core/pages.h"

namespace rafter::runtime {
namespace {

static_assert(offsetof(ThreadState, registers.flags) == THREAD_FLAGS);
static_assert(offsetof(ThreadState, stack_top) == THREAD_STACK);
static_assert(offsetof(ThreadState, vectors) == THREAD_VECTORS);
static_assert(offsetof(ThreadState, deferred) == THREAD_DEFERRED);
static_assert(offsetof(ThreadState, summoned) == THREAD_DEFERRED + 1);
static_assert(offsetof(wire::Bank, scratch) == GS_THREAD);
static_assert(offsetof(wire::Bank, counters) == GS_COUNTERS);

constexpr std::size_t stack_bytes = std::size_t{128} << 10;
// Up to here each thread has counters of its own, which tells how many ran each instruction.
constexpr std::size_t threads_before_reuse = 64;

// Each bank takes up to two of the 65,530 mappings that a process may usually have.
constexpr std::uint64_t most_place_banks = 12'000;

std::vector<Thread*> threads;
std::uint64_t place_banks = 0;
std::uint64_t cleared_to_pad = 0;

std::uint32_t bank_key(wire::Whereabouts whereabouts, wire::PlaceId place) {
  return place * 2 * wire::most_regions + whereabouts;
}

void clear_return_pads(wire::Bank* bank) {
  std::fill_n(&slot_of(bank, GS_RETURNS), 256, stray_returns.pad);
}

bool is_selected(wire::Whereabouts whereabouts) {
  const char* wanted = arena::settings().function.data();
  const auto& regions = arena::sender().regions().regions;
  if (*wanted == '\0' || whereabouts >= wire::in_function) return true;
  for (; whereabouts != 0; whereabouts = regions[whereabouts].parent) {
    if (std::strcmp(regions[whereabouts].name.data(), wanted) == 0) return true;
  }
  return false;
}

wire::Bank* add_bank(Thread& thread, wire::Whereabouts whereabouts, wire::PlaceId place = 0) {
  wire::Bank* bank = arena::new_bank(thread.number, whereabouts);
  if (bank == nullptr) return nullptr;
  slot_of(bank, GS_THREAD) = address_of(&thread);
  slot_of(bank, GS_ENTER) = address_of(rafter_enter);
  slot_of(bank, GS_ENTER_CALLED) = address_of(rafter_enter_called);
  slot_of(bank, GS_SELECTED) = is_selected(whereabouts) ? 1 : 0;
  bank->place = place;
  bank->index = thread.banks.size();
  Reported reported;
  if (arena::settings().interval_ns != 0) {
    constexpr std::size_t size = sizeof bank->counters;
    if (errands::is_wanted(errands::go_native)) return nullptr;
    reported.counters = static_cast<std::uint64_t*>(pages::allocate(size));
  }
  if (arena::settings().objects && arena::settings().tracing == wire::Tracing::in_bursts) {
    if (errands::is_wanted(errands::go_native)) return nullptr;
    reported.cells =
        static_cast<ObjectLedger::Weighed*>(pages::allocate(ObjectLedger::weighed_bytes));
  }
  thread.reported.push_back(reported);
  return thread.bank_at[bank_key(whereabouts, place)] = thread.banks.emplace_back(bank);
}

// Places must leave most of the address space to the program.
wire::Bank* find_or_add_bank(Thread& thread, wire::Whereabouts whereabouts, wire::PlaceId place) {
  const auto known = thread.bank_at.find(bank_key(whereabouts, place));
  if (known != thread.bank_at.end()) return known->second;
  wire::Bank* placeless = place != 0 ? find_or_add_bank(thread, whereabouts, 0) : nullptr;
  const RuntimeLock lock;
  if (place == 0) return add_bank(thread, whereabouts);
  if (placeless == nullptr) return nullptr;
  if (++place_banks > std::min(most_place_banks, arena::head().size / sizeof(wire::Bank) / 4)) {
    arena::head().python.lack_counters = true;
    return thread.bank_at[bank_key(whereabouts, place)] = placeless;
  }
  wire::Bank* bank = add_bank(thread, whereabouts, place);
  if (bank != nullptr) bank->placeless = placeless;
  return bank;
}

void give_first_bank(Thread& thread) {
  thread.bank = add_bank(thread, 0);
  if (thread.bank != nullptr) thread.slot(GS_PATH) = address_of(thread.pacing.following.path);
  if (thread.bank != nullptr && arena::settings().tracing != wire::Tracing::never)
    thread.slot(GS_BUFFER) = thread.simulator.start();
}

Thread* make_thread() {
  auto* thread = new Thread;
  auto* memory = static_cast<std::byte*>(pages::allocate(2 * stack_bytes + vector_state_bytes));
  thread->signal_stack = {.ss_sp = memory, .ss_size = stack_bytes};
  thread->vectors = memory + 2 * stack_bytes;
  thread->stack_top = address_of(thread->vectors);
  thread->number = threads.size();
  return threads.emplace_back(thread);
}

}  // namespace

const std::vector<Thread*>& all_threads() { return threads; }

Thread* new_thread(RegionStack* creator) {
  const auto spare = std::ranges::find_if(threads, [](const Thread* thread) {
    return !thread->in_use && (threads.size() >= threads_before_reuse || thread->borrows_process);
  });
  Thread& thread = spare != threads.end() ? **spare : *make_thread();
  if (thread.bank == nullptr) give_first_bank(thread);
  if (thread.bank == nullptr) return nullptr;
  thread.is_still = thread.has_departed = false;
  thread.in_use = true;
  thread.regions = &RegionStack::claim(creator);
  thread.function_frame = 0;
  thread.allocation = {};
  thread.calling.depth = 0;
  std::construct_at(&thread.python);
  thread.watches = python::never_holding;
  thread.window_end_ns = 0;
  thread.deferred = thread.summoned = false;
  thread.working_for = 0;
  thread.signals = {};
  thread.overhead_ns = 0;
  thread.borrows_process = false;
  return &thread;
}

void keep_only(Thread& survivor) {
  for (Thread* thread : threads) {
    thread->bank = nullptr;
    thread->banks.clear();
    thread->reported.clear();
    thread->bank_at.clear();
    thread->in_use = thread == &survivor;
    thread->timer = -1;
  }
  place_banks = 0;
  survivor.python.creator = nullptr;
  survivor.regions->inherit();
  survivor.overhead_ns = 0;
  survivor.borrows_process = survivor.ends_by_parent = false;
  give_first_bank(survivor);
}

// Most banks of a Python program have not been entered since the last time.
void forget_return_pads() {
  const bool has_moved = std::exchange(cleared_to_pad, stray_returns.pad) != stray_returns.pad;
  for (const Thread* thread : threads) {
    for (wire::Bank* bank : thread->banks) {
      if (has_moved || bank == thread->bank ||
          std::atomic_ref(slot_of(bank, GS_HAS_PADS)).exchange(0) != 0)
        clear_return_pads(bank);
    }
  }
}

void prepare_return_pads(Thread& thread) {
  const std::uint64_t search = stray_returns.searches[static_cast<int>(thread.pacing.mode())];
  if (std::exchange(thread.slot(GS_STRAY), search) != search) clear_return_pads(thread.bank);
}

void drain(Thread& thread) {
  std::uint64_t& end = thread.slot(GS_BUFFER);
  if (thread.simulator.is_empty(end)) return;
  end = thread.pacing.is_tracing ? thread.simulator.drain(end, *thread.bank)
                                 : thread.simulator.drain_heap_events(end, *thread.bank);
}

// The thread may be halfway through a look-up, with some of the program's registers in its slots.
void switch_bank(Thread& thread, wire::Whereabouts wanted, wire::PlaceId place) {
  wire::Bank* bank = find_or_add_bank(thread, wanted, place);
  if (bank == nullptr || bank == thread.bank) return;
  drain(thread);
  for (const int offset : {GS_RCX, GS_R11, GS_RDX, GS_BUFFER, GS_PATH, GS_ALLOCATING, GS_BLOCK_SIZE,
                           GS_CHANGES_SEEN, GS_PYTHON_SEEN})
    slot_of(bank, offset) = thread.slot(offset);
  thread.reported[thread.bank->index].is_current = false;
  thread.slot(GS_HAS_PADS) = 1;
  std::atomic_thread_fence(std::memory_order_release);
  thread.bank = bank;
  prepare_return_pads(thread);
  set_bank_pointer(bank);
}

void send(const Thread& thread, wire::Slot& slot) {
  slot.header.overhead_ns = thread.overhead_ns;
  slot.header.traced_ns = thread.pacing.traced_ns_at(slot.header.cpu_ns);
  slot.header.is_tracing = thread.pacing.is_tracing;
  slot.header.whereabouts = thread.bank->region;
  slot.header.context = thread.bank->calls.context;
  slot.header.place = thread.bank->place;
  SampleSender::finish(slot);
}

}  // namespace rafter::runtime
