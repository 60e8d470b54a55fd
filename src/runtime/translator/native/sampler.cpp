#include "runtime/translator/native/sampler.h"

#include <algorithm>
#include <cerrno>
#include <span>

#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/signals/signals.h"

namespace rafter::runtime::native_sampler {
namespace {

// No thread says that it ends. Its entry is freed when another one starts.
struct Sampled {
  static constexpr int free = 0;
  static constexpr int busy = -1;

  std::atomic<int> id;
  int timer;
  std::atomic<std::uint64_t> thread_pointer;
  RegionStack* regions;
  std::uint64_t overhead_ns;
  std::uint64_t traced_ns;
};

std::array<Sampled, 8192> all;
std::atomic<std::size_t> ever_used;
std::atomic<std::size_t> turn;
long process;
RegionStack* first_regions;
KernelAction displaced;

std::span<Sampled> used() { return std::span(all).first(ever_used); }

Sampled* own_entry() {
  const std::uint64_t own = thread_pointer();
  for (Sampled& thread : used()) {
    if (thread.thread_pointer == own) return &thread;
  }
  return nullptr;
}

void on_tick(int signal, siginfo_t* info, void* context) {
  const std::uint64_t place = address_of(info->si_value.sival_ptr) - address_of(all.data());
  if (info->si_code != SI_TIMER || place >= sizeof all) {
    if (displaced.handler > 1)
      reinterpret_cast<decltype(&on_tick)>(displaced.handler)(signal, info, context);
    return;
  }
  const Sampled& thread = *static_cast<Sampled*>(info->si_value.sival_ptr);
  if (const itimerspec never{}; arena::head().lets_go) {
    system_call(SYS_timer_settime, thread.timer, 0, &never, nullptr);
    return;
  }
  wire::Slot* slot = arena::sender().begin_sample(wire::MessageKind::time_sample,
                                                  static_cast<ucontext_t*>(context)->uc_mcontext);
  if (slot == nullptr) return;
  slot->header.overhead_ns = thread.overhead_ns;
  slot->header.traced_ns = thread.traced_ns;
  slot->header.is_uncounted = true;
  slot->header.whereabouts = thread.regions->whereabouts();
  SampleSender::finish(*slot);
}

void free_if_gone(Sampled& thread) {
  int id = thread.id;
  if (id <= 0 || system_call(SYS_tgkill, process, id, 0) != -ESRCH ||
      !thread.id.compare_exchange_strong(id, Sampled::busy))
    return;
  system_call(SYS_timer_delete, thread.timer);
  if (thread.regions != first_regions) thread.regions->release(arena::sender().regions());
  thread.thread_pointer = 0;
  thread.id = Sampled::free;
}

void add(RegionStack& regions, std::uint64_t overhead_ns, std::uint64_t traced_ns) {
  for (std::size_t index = 0; index < all.size(); ++index) {
    Sampled& thread = all[index];
    if (int id = Sampled::free;
        thread.id != id || !thread.id.compare_exchange_strong(id, Sampled::busy))
      continue;
    for (std::size_t count = ever_used;
         count <= index && !ever_used.compare_exchange_weak(count, index + 1);) {
    }
    thread.regions = &regions;
    thread.overhead_ns = overhead_ns;
    thread.traced_ns = traced_ns;
    thread.thread_pointer = thread_pointer();
    thread.timer = start_cpu_timer(this_thread_id(), tick_signal, &thread);
    thread.id = this_thread_id();
    return;
  }
}

void begin_process() {
  process = system_call(SYS_getpid);
  arena::sender().begin_image();
  arena::sender().send_mappings();
}

}  // namespace

void start(RegionStack& creator) {
  first_regions = &creator;
  const KernelAction own{.handler = address_of(on_tick),
                         .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | KernelAction::has_restorer,
                         .restorer = address_of(rafter_return_from_signal),
                         .mask = all_signals};
  system_call(SYS_rt_sigaction, tick_signal, &own, &displaced, sizeof own.mask);
  begin_process();
}

void adopt(const Thread& thread) {
  if (process == 0) return;
  // The host tells from a sample's stack whether it is in the function that --region names.
  thread.regions->set_in_function(false);
  add(*thread.regions, thread.overhead_ns,
      thread.pacing.traced_ns_at(clock_ns(CLOCK_THREAD_CPUTIME_ID)));
}

void adopt_newcomer() {
  if (process == 0) return;
  Sampled* earlier = own_entry();
  if (system_call(SYS_getpid) != process) {
    if (earlier != nullptr) first_regions = earlier->regions;
    first_regions->inherit();
    for (Sampled& thread : used()) thread.thread_pointer = thread.id = Sampled::free;
    RuntimeLock::forget_holder();
    begin_process();
    return add(*first_regions, 0, 0);
  }
  // The C library has given this thread the stack of one that has ended.
  if (earlier != nullptr) earlier->thread_pointer = 0;
  for (int tries = 0; tries < 2 && ever_used != 0; ++tries) free_if_gone(all[turn++ % ever_used]);
  add(RegionStack::claim(first_regions), 0, 0);
}

KernelAction* displaced_action() {
  return system_call(SYS_getpid) == process ? &displaced : nullptr;
}

void mark(const char* name, void* /*unused*/, long action) {
  const Sampled* thread = name != nullptr ? own_entry() : nullptr;
  if (thread == nullptr) return;
  if (action == wire::begin_marker) thread->regions->begin(arena::sender().regions(), name);
  if (action == wire::end_marker) thread->regions->end(arena::sender().regions(), name);
}

}  // namespace rafter::runtime::native_sampler
