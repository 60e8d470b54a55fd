// What the runtime keeps for each of the program's threads.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "runtime/common/region_stack.h"
#include "runtime/common/system_call.h"
#include "runtime/translator/core/layout.h"
#include "runtime/translator/core/pointers.h"
#include "runtime/translator/core/stubs.h"
#include "runtime/translator/thread/calling.h"
#include "runtime/translator/thread/pacing.h"
#include "runtime/translator/thread/python_state.h"
#include "runtime/translator/traffic/simulator.h"
#include "wire/arena.h"
#include "wire/samples.h"

namespace rafter::runtime {

using SignalSet = std::uint64_t;
using SignalActions = std::array<KernelAction, 65>;

// The program's view of its signals, where the kernel's differs.
struct SignalState {
  SignalActions* actions = nullptr;
  stack_t alternate_stack{.ss_flags = SS_DISABLE};
  bool trap_blocked = false;  // the runtime needs SIGTRAP, so the kernel never blocks it
  std::optional<siginfo_t> held_trap;
  std::optional<SignalSet> waiting_mask;  // of `sigsuspend` and its kin, while they wait
  std::optional<SignalSet> parting_mask;  // what it was before all were blocked for a departure
  // The deferred signal, the mask that it found, and the one that its handler adds to.
  siginfo_t info{};
  SignalSet interrupted_mask = 0;
  SignalSet base_mask = 0;
};

// The words of an `exec`. They are kept here because a `vfork` child cannot free them.
struct ExecWords {
  std::vector<std::string> arguments;
  std::vector<std::string> environment;
  std::vector<char*> pointers;
};

// A word of a bank, by its offset from %gs.
inline std::uint64_t& slot_of(wire::Bank* bank, int offset) {
  return *pointer_to<std::uint64_t>(address_of(bank) + offset);
}

// A large heap block, from the allocator's entry to its return.
struct Allocation {
  std::uint64_t frame = 0;  // the stack pointer at the entry; 0 if there is none
  std::uint64_t return_address = 0;
  std::uint64_t size = 0;
  std::uint64_t result_at = 0;  // where `posix_memalign` leaves the address
  wire::ObjectId object = 0;
};

// What the thread last told the host of one bank's counters, and what the bank's cells held at the
// end of the last burst.
struct Reported {
  std::uint64_t* counters = nullptr;
  bool is_current = true;  // the thread has not been in the bank since
  ObjectLedger::Weighed* cells = nullptr;
};

struct ThreadState {
  Registers registers;
  std::uint64_t stack_top = 0;
  std::byte* vectors = nullptr;
  // While either is set, the thread is single-stepped towards a Site.
  std::atomic<bool> deferred = false;  // a signal waits to be delivered
  std::atomic<bool> summoned = false;  // it has an errand, or the schedule has moved on
  python::Watches watches = python::never_holding;
};

struct Thread : ThreadState {
  std::atomic<bool> in_use = false;
  // It waits in the kernel or in a meeting, and holds nothing of the code cache.
  std::atomic<bool> is_still = false;
  std::uint64_t stands_at = 0;         // the program's next instruction, in a meeting
  std::uint64_t waiting_since_ns = 0;  // CLOCK_MONOTONIC, at the start of its last wait
  std::atomic<bool> has_departed = false;
  int id = 0;
  std::uint32_t number = 0;
  wire::Bank* bank = nullptr;                              // the one that %gs points to
  std::vector<wire::Bank*> banks;                          // by their `index`
  std::vector<Reported> reported;                          // likewise
  std::unordered_map<std::uint32_t, wire::Bank*> bank_at;  // by whereabouts and place
  python::State python;
  python::Caches* python_caches = nullptr;
  std::uint64_t window_end_ns = 0;
  Allocation allocation;
  Calling calling;
  RegionStack* regions = nullptr;
  std::uint64_t markers_passed = 0;
  // The stack pointer and return address of the outermost call of the function that --region names.
  std::uint64_t function_frame = 0;
  std::uint64_t function_return = 0;
  stack_t signal_stack{};
  SignalState signals;
  SignalActions private_actions{};  // of a child that shares memory but not handlers
  Simulator simulator;
  int timer = -1;
  Pacing pacing;
  std::uint64_t overhead_ns = 0;
  std::atomic<bool> is_translating = false;
  bool borrows_process = false;  // a `vfork` child, or the like
  bool ends_by_parent = false;   // its parent frees it, on waking from `vfork`
  bool clears_handlers = false;
  // The instruction whose system call or accesses the runtime is busy with, if any.
  std::atomic<std::uint64_t> working_for = 0;
  std::atomic<bool> simulating = false;
  std::uint64_t start_at = 0;  // where a new thread begins, and with which mask
  SignalSet start_mask = 0;
  ExecWords exec;

  std::uint64_t& slot(int offset) const { return slot_of(bank, offset); }
};

// Where a return goes when no call has left a pad for it. That leads on through GS_STRAY, to the
// search of the thread's mode.
struct StrayReturns {
  std::uint64_t pad = 0;
  std::array<std::uint64_t, modes> searches{};
};
inline StrayReturns stray_returns;

inline constexpr std::size_t vector_state_bytes = SAVED_VECTOR_BYTES;

// Without a system call, where the kernel allows that.
inline std::uint64_t monotonic_ns() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000UL + time.tv_nsec;
}

inline Thread& this_thread() { return *pointer_to<Thread>(own_slot(GS_THREAD)); }

// These need the RuntimeLock.
const std::vector<Thread*>& all_threads();
// Null if there is no room for its counters.
Thread* new_thread(RegionStack* creator);
// In a forked child: gives `survivor` fresh counters if there is room, and frees the others.
void keep_only(Thread& survivor);
// After code is dropped: no return may land in it.
void forget_return_pads();

// On the thread itself, in the runtime.
void switch_bank(Thread& thread, wire::Whereabouts wanted, wire::PlaceId place);
// After its mode has changed: no return may land in code of the other.
void prepare_return_pads(Thread& thread);
// Simulates what is in the access buffer, and empties it.
void drain(Thread& thread);
// Completes a message of the thread's, and sends it.
void send(const Thread& thread, wire::Slot& slot);

}  // namespace rafter::runtime
