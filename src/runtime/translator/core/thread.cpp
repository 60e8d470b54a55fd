#include "runtime/translator/core/thread.h"

#include <algorithm>

#include "runtime/translator/cache/lookup.h"
#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/signals/windows.h"

namespace rafter::runtime {
namespace {

static_assert(offsetof(ThreadState, flags) == THREAD_FLAGS);
static_assert(offsetof(ThreadState, stack_top) == THREAD_STACK);
static_assert(offsetof(ThreadState, vectors) == THREAD_VECTORS);
static_assert(offsetof(ThreadState, deferred) == THREAD_DEFERRED);
static_assert(offsetof(wire::Bank, scratch) == GS_THREAD);
static_assert(offsetof(wire::Bank, counters) == GS_COUNTERS);

constexpr std::size_t stack_bytes = std::size_t{128} << 10;
// Up to here each thread has counters of its own, which tells how many ran each instruction.
constexpr std::size_t threads_before_reuse = 64;

std::vector<Thread*> threads;

void clear_return_pads(wire::Bank* bank) {
  std::fill_n(&slot_of(bank, GS_RETURNS), 256, lookup::stray_return());
}

wire::Bank* add_bank(Thread& thread, wire::Whereabouts whereabouts) {
  wire::Bank* bank = arena::new_bank(thread.number, whereabouts);
  slot_of(bank, GS_THREAD) = address_of(&thread);
  slot_of(bank, GS_ENTER) = address_of(rafter_enter);
  slot_of(bank, GS_ENTER_CALLED) = address_of(rafter_enter_called);
  clear_return_pads(bank);
  thread.banks.resize(std::max<std::size_t>(thread.banks.size(), whereabouts + 1));
  thread.reported.resize(thread.banks.size());
  if (arena::settings().interval_ns != 0) {
    thread.reported[whereabouts] = {
        static_cast<std::uint64_t*>(arena::private_pages(sizeof bank->counters))};
  }
  return thread.banks[whereabouts] = bank;
}

void give_first_bank(Thread& thread) {
  thread.bank = add_bank(thread, 0);
  thread.sampled_counts.clear();
  if (arena::settings().tracing == wire::Tracing::always)
    thread.slot(GS_BUFFER) = thread.simulator.start();
}

Thread* make_thread() {
  auto* thread = new Thread;
  auto* memory =
      static_cast<std::byte*>(arena::private_pages(2 * stack_bytes + vector_state_bytes));
  thread->signal_stack = {.ss_sp = memory, .ss_size = stack_bytes};
  thread->vectors = memory + 2 * stack_bytes;
  thread->stack_top = address_of(thread->vectors);
  thread->number = threads.size();
  return threads.emplace_back(thread);
}

}  // namespace

Thread& new_thread(RegionStack* creator) {
  const auto spare = std::ranges::find_if(threads, [](const Thread* thread) {
    return !thread->in_use && (threads.size() >= threads_before_reuse || thread->borrows_process);
  });
  Thread& thread = spare != threads.end() ? **spare : *make_thread();
  if (thread.bank == nullptr) give_first_bank(thread);
  thread.in_use = true;
  thread.regions = &RegionStack::claim(creator);
  thread.function_frame = 0;
  thread.allocation = {};
  thread.window_end_ns = 0;
  thread.deferred = 0;
  thread.working_for = 0;
  thread.signals = {};
  thread.overhead_ns = 0;
  thread.borrows_process = false;
  return thread;
}

void keep_only(Thread& survivor) {
  for (Thread* thread : threads) {
    thread->bank = nullptr;
    thread->banks.clear();
    thread->in_use = thread == &survivor;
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

void adopt(Thread& thread) {
  set_gs(thread.bank);
  system_call(SYS_sigaltstack, &thread.signal_stack, nullptr);
  thread.timer =
      thread.borrows_process ? -1 : start_cpu_timer(this_thread_id(), SIGTRAP, &arena::sender());
}

void drain(Thread& thread) {
  if (arena::settings().tracing != wire::Tracing::always) return;
  thread.slot(GS_BUFFER) = thread.simulator.drain(thread.slot(GS_BUFFER), *thread.bank);
}

void switch_bank(Thread& thread, wire::Whereabouts wanted) {
  if (wanted >= thread.banks.size() || thread.banks[wanted] == nullptr) {
    const RuntimeLock lock;
    add_bank(thread, wanted);
  }
  drain(thread);
  wire::Bank* bank = thread.banks[wanted];
  slot_of(bank, GS_BUFFER) = thread.slot(GS_BUFFER);
  slot_of(bank, GS_ALLOCATING) = thread.slot(GS_ALLOCATING);
  thread.reported[thread.bank->region].is_current = false;
  thread.bank = bank;
  set_gs(bank);
}

void retire(Thread& thread) {
  drain(thread);
  if (thread.timer < 0) return;
  end_window(thread);
  system_call(SYS_timer_delete, thread.timer);
  thread.timer = -1;
  if (wire::Slot* slot = arena::sender().begin(wire::MessageKind::thread_end)) {
    slot->header.overhead_ns = thread.overhead_ns;
    SampleSender::finish(*slot);
  }
}

}  // namespace rafter::runtime
