#include "runtime/translator/thread/thread.h"

#include <algorithm>
#include <cstring>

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

std::vector<Thread*> threads;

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

wire::Bank* add_bank(Thread& thread, wire::Whereabouts whereabouts) {
  wire::Bank* bank = arena::new_bank(thread.number, whereabouts);
  if (bank == nullptr) return nullptr;
  slot_of(bank, GS_THREAD) = address_of(&thread);
  slot_of(bank, GS_ENTER) = address_of(rafter_enter);
  slot_of(bank, GS_ENTER_CALLED) = address_of(rafter_enter_called);
  slot_of(bank, GS_SELECTED) = is_selected(whereabouts) ? 1 : 0;
  thread.banks.resize(std::max<std::size_t>(thread.banks.size(), whereabouts + 1));
  thread.reported.resize(thread.banks.size());
  if (arena::settings().interval_ns != 0) {
    constexpr std::size_t size = sizeof bank->counters;
    if (errands::is_wanted(errands::go_native)) return nullptr;
    thread.reported[whereabouts] = {static_cast<std::uint64_t*>(pages::allocate(size))};
  }
  if (arena::settings().objects && arena::settings().tracing == wire::Tracing::in_bursts) {
    if (errands::is_wanted(errands::go_native)) return nullptr;
    thread.reported[whereabouts].cells =
        static_cast<ObjectLedger::Weighed*>(pages::allocate(ObjectLedger::weighed_bytes));
  }
  return thread.banks[whereabouts] = bank;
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
    thread->in_use = thread == &survivor;
    thread->timer = -1;
  }
  survivor.regions->inherit();
  survivor.overhead_ns = 0;
  survivor.borrows_process = survivor.ends_by_parent = false;
  give_first_bank(survivor);
}

void forget_return_pads() {
  for (const Thread* thread : threads) {
    for (wire::Bank* bank : thread->banks) {
      if (bank != nullptr) clear_return_pads(bank);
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

void switch_bank(Thread& thread, wire::Whereabouts wanted) {
  if (wanted >= thread.banks.size() || thread.banks[wanted] == nullptr) {
    const RuntimeLock lock;
    if (add_bank(thread, wanted) == nullptr) return;
  }
  drain(thread);
  wire::Bank* bank = thread.banks[wanted];
  slot_of(bank, GS_BUFFER) = thread.slot(GS_BUFFER);
  slot_of(bank, GS_PATH) = thread.slot(GS_PATH);
  slot_of(bank, GS_ALLOCATING) = thread.slot(GS_ALLOCATING);
  thread.reported[thread.bank->region].is_current = false;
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
  SampleSender::finish(slot);
}

}  // namespace rafter::runtime
