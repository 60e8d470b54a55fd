#include "runtime/translator/python/tracking.h"

#include <sys/mman.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "runtime/translator/cache/changes.h"
#include "runtime/translator/code/python_code.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/python/frames.h"

namespace rafter::runtime::python {
namespace {

// Work is roughly in instructions. A look, with the change of bank that may follow, takes as long
// as some 800 of them do when translated.
constexpr std::uint64_t work_per_look = 16'000;
constexpr std::uint64_t free_looks = 50'000;
constexpr std::uint64_t shortest_visit = 30'000;
constexpr std::uint64_t fewest_exits = 16;
constexpr std::uint64_t checks_per_visit = 8;
constexpr std::uint64_t longest_gap = 200'000;  // between checks in the interpreter
// A line that never calls out is counted apart once it has been seen for this long.
constexpr std::uint64_t least_seen_work = 100'000;
constexpr int most_lines_apart = 1000;  // each takes memory, for the counters that it uses
constexpr std::uint64_t most_tries = 1000;

enum class Sighting { call_out, system_call, passing };

std::atomic<const PythonLayout*> known_layout;
std::atomic<std::uint64_t> tries_at_version;
std::atomic<int> lines_apart;
std::atomic<Thread*> last_to_call_out;
std::map<std::uint64_t, std::string> operator_names;

// The version can be read only once the interpreter runs, and so has its data mapped.
const PythonLayout* layout_in_use() {
  if (known_layout == nullptr && tries_at_version++ < most_tries) known_layout = python_layout();
  return known_layout;
}

std::uint64_t gap_between_checks(const Thread& thread) {
  const State& own = thread.python;
  if (own.node == nullptr) return longest_gap / checks_per_visit;
  const std::uint64_t work = own.node->own_work + thread.pacing.work - own.entered_at;
  // Where lines call out, that shows most moves.
  return std::clamp(work / (own.node->visits + 1) / checks_per_visit,
                    own.node->calls_out ? work_per_look : 0, longest_gap);
}

void merge_if_short(Node& node, bool is_over_budget) {
  if (node.merged_into != nullptr || node.exits < fewest_exits ||
      node.work >= shortest_visit * node.exits || (node.calls_out && !is_over_budget))
    return;
  if (node.parent != nullptr) return merge(node, *node.parent);
  Node* caller = node.caller != nullptr ? node.caller->owner() : nullptr;
  if (caller != nullptr && !node.contains(caller)) merge(node, *caller);
}

// `outer` goes on from the frame that the thread is now in.
void end_visit(Thread& thread, const UserFrame& user, Frames& outer) {
  constexpr int most_callers = 8;
  State& own = thread.python;
  bool is_callee = false;
  for (int count = 0; user.address != own.frame && count < most_callers && !is_callee; ++count) {
    const UserFrame caller = outer.next();
    if (caller.address == 0) break;
    if (count == 0) user.statement()->function().caller = caller.statement();
    is_callee = caller.address == own.frame;
  }
  const std::uint64_t work = thread.pacing.work - std::exchange(own.entered_at, thread.pacing.work);
  if (own.node == nullptr) return;
  own.node->own_work += work;
  ++own.node->visits;
  for (Node* node = own.node; node != nullptr; node = node->parent) {
    node->work += work;
    node->calls_out = node->calls_out || own.calls_out;
    if (is_callee || node->contains(user.statement())) continue;
    ++node->exits;
    merge_if_short(*node, own.looks > free_looks + thread.pacing.work / work_per_look);
  }
}

// In a loop whose lines are being merged, one that has not called out yet is taken for another
// such.
Watches watches_around(const UserFrame& user, const Frames& frames) {
  if (user.address == 0) return frames.watches(user, 0, 0);
  Node* owner = user.statement()->owner();
  const auto is_alike = [&](const Stretch& other) {
    return other.statement->owner() == owner &&
           (other.statement->is_apart || owner != user.statement());
  };
  const Stretch* first = user.stretch;
  const Stretch* last = user.stretch;
  while (first != &user.stretches->front() && is_alike(first[-1])) --first;
  while (last != &user.stretches->back() && is_alike(last[1])) ++last;
  return frames.watches(user, first != &user.stretches->front() ? first[-1].end : 0, last->end);
}

void publish_place(Thread& thread) {
  State& own = thread.python;
  const wire::PlaceId place = own.node == nullptr        ? 0
                              : own.operation != nullptr ? place_of(*own.node, own.operation)
                                                         : place_of(*own.node);
  if (own.place.load(std::memory_order_relaxed) == place) return;
  own.place.store(place, std::memory_order_release);
  ++python_code::changes;
}

void note_call_out(Thread& thread) {
  if (thread.python.node == nullptr) return;
  const bool is_new = !thread.python.calls_out || last_to_call_out != &thread;
  if (!is_new) return;
  thread.python.calls_out.store(true, std::memory_order_release);
  last_to_call_out.store(&thread, std::memory_order_release);
  ++python_code::changes;
}

void look(Thread& thread, Sighting sighting) {
  State& own = thread.python;
  const std::uint64_t unmappings = python_code::unmappings;
  const std::uint64_t unseen =
      thread.pacing.work - std::exchange(own.looked_at, thread.pacing.work);
  const PythonLayout* layout = thread.borrows_process ? nullptr : layout_in_use();
  ++own.looks;
  if (layout == nullptr) {
    thread.watches = {};
    return;
  }
  if (own.unmappings == unmappings && std::ranges::all_of(thread.watches, &Watch::holds)) return;
  own.unmappings = unmappings;
  Frames frames(thread, *layout);
  const UserFrame user = frames.next();
  Node* statement = user.statement();
  if (statement != nullptr && !statement->is_apart && lines_apart < most_lines_apart) {
    statement->seen_work += std::min(unseen, least_seen_work / 4);
    statement->is_apart = sighting != Sighting::passing || statement->seen_work >= least_seen_work;
    if (statement->is_apart) ++lines_apart;
  }
  if (statement == nullptr || statement->owner() != own.node) {
    end_visit(thread, user, frames);
    own.calls_out.store(false, std::memory_order_relaxed);
    own.operation = nullptr;
    own.node = statement != nullptr ? statement->owner() : nullptr;
  }
  own.frame = user.address;
  // The next call out must be seen, and so must the start of a thread that runs Python.
  const bool is_settled =
      statement != nullptr ? sighting == Sighting::call_out : frames.has_any() || own.patience == 0;
  thread.watches = is_settled ? watches_around(user, frames) : never_holding;
  publish_place(thread);
  if (sighting == Sighting::call_out) note_call_out(thread);
}

// A team works for the thread that started it. But one pool may serve all threads, and then its
// creator is often only waiting for them.
wire::PlaceId place_to_work_in(const Thread& thread) {
  constexpr int most_generations = 64;
  if (thread.python.node != nullptr) return thread.python.place;
  const Thread* creator = thread.python.creator;
  for (int count = 0; creator != nullptr && (creator->python.place == 0 || !creator->in_use);
       ++count)
    creator = count < most_generations ? creator->python.creator : nullptr;
  const bool runs_python = thread.python.interpreter_state != 0;
  const Thread* other = last_to_call_out;
  if (!runs_python && (creator == nullptr || !creator->python.calls_out) && other != nullptr &&
      other->in_use && other->python.calls_out)
    return other->python.place;
  return creator != nullptr ? creator->python.place.load() : 0;
}

void enter_operator(Thread& thread, std::uint64_t address) {
  State& own = thread.python;
  const std::uint64_t frame = thread.registers.stack_pointer();
  if (own.node == nullptr || (own.operation != nullptr && frame < own.operation_frame)) return;
  const std::uint64_t caller = thread.registers.return_address();
  auto& hooked = caches_of(thread).hooked_returns;
  const RuntimeLock lock;
  if (std::exchange(hooked[(caller ^ caller >> 8) % hooked.size()], caller) != caller)
    changes::add_hook(caller, Hook::operator_return);
  own.operation = operator_names[address].c_str();
  own.operation_frame = frame;
}

bool may_unmap(const Call& call) {
  const bool hides = (call.arguments[2] & PROT_READ) == 0;
  switch (call.number) {
    case SYS_mmap:
      return hides && (call.arguments[3] & MAP_FIXED) != 0;
    case SYS_mprotect:
    case SYS_pkey_mprotect:
      return hides;
    case SYS_brk:
      return call.arguments[0] != 0 &&
             call.arguments[0] < static_cast<std::uint64_t>(system_call(SYS_brk, 0));
    default:
      return call.number == SYS_munmap || call.number == SYS_mremap || call.number == SYS_shmdt;
  }
}

void distrust_memory() {
  ++python_code::unmappings;
  ++python_code::changes;
}

}  // namespace

// "_ZN2at4_ops5addmm4callE..." is the one entry of `aten::addmm`.
void note_function(std::string_view symbol, std::uint64_t address) {
  constexpr std::string_view scope = "_ZN2at4_ops";
  if (!symbol.starts_with(scope) || symbol.find('.') != std::string_view::npos) return;
  std::size_t size = 0;
  symbol = {std::from_chars(symbol.begin() + scope.size(), symbol.end(), size).ptr, symbol.end()};
  if (size > symbol.size() || !symbol.substr(size).starts_with("4callE")) return;
  operator_names.try_emplace(address, symbol.substr(0, size));
  hooks::set(address, Hook::operator_entry);
}

void catch_up(Thread& thread) {
  if (!python_code::is_followed() || thread.borrows_process) return;
  thread.slot(GS_PYTHON_SEEN) = python_code::changes;
  // The watches may lead into memory that is gone.
  if (thread.python.unmappings != python_code::unmappings) thread.watches = never_holding;
  const wire::PlaceId place = place_to_work_in(thread);
  if (place != thread.bank->place) switch_bank(thread, thread.bank->region, place);
}

void on_hook(Thread& thread, Hook hook, std::uint64_t address) {
  State& own = thread.python;
  if (hook == Hook::python_call) look(thread, Sighting::call_out);
  if (hook == Hook::operator_entry) enter_operator(thread, address);
  if (hook == Hook::operator_return &&
      thread.registers.callee_stack_pointer() >= own.operation_frame)
    own.operation = nullptr;
  publish_place(thread);
  // A child that shares its parent's memory has no places, and must not come back for each call.
  if (thread.borrows_process) thread.slot(GS_PYTHON_SEEN) = python_code::changes;
  catch_up(thread);
}

void on_lookup(Thread& thread, std::uint64_t address, Lookup table) {
  if (python_code::is_extension(address))
    return python::on_hook(thread, Hook::python_call, address);
  if (table == Lookup::call) catch_up(thread);
}

SystemCall::SystemCall(const Call& call) : unmaps_(has_python() && may_unmap(call)) {
  if (python_code::is_followed() && call.thread->python.interpreter_state != 0) {
    look(*call.thread, Sighting::system_call);
    catch_up(*call.thread);
  }
  if (unmaps_) distrust_memory();
}

// A worker that only spins stays where it last worked, and so needs no more banks.
void SystemCall::end(const Call& call) const {
  if (unmaps_) distrust_memory();
  if (call.number != SYS_sched_yield) catch_up(*call.thread);
}

std::uint64_t key_of_frames(Thread& thread) {
  const PythonLayout* layout = has_python() && !thread.borrows_process ? layout_in_use() : nullptr;
  if (layout == nullptr) return 0;
  thread.python.patience = std::max(thread.python.patience, 1);
  return Frames(thread, *layout).key();
}

// Counting code of the interpreter holds nothing that is of one bank. Other code must stop first.
void on_pace(Thread& thread, const Pace& pace) {
  if (!python_code::is_followed()) return;
  State& own = thread.python;
  const bool is_interpreting = python_code::is_interpreter(pace.trace->start);
  if ((!is_interpreting && own.interpreter_state == 0) ||
      thread.pacing.work - own.looked_at < gap_between_checks(thread) / 4)
    return;
  if (is_interpreting && own.node == nullptr) {
    own.patience = std::max(own.patience, 2);
    thread.watches = never_holding;
  }
  look(thread, Sighting::passing);
  if (thread.borrows_process || place_to_work_in(thread) == thread.bank->place) return;
  if (is_interpreting && pace.trace->mode == Mode::counting && !pace.trace->is_traced &&
      pace.held_in == no_register) {
    catch_up(thread);
  } else if (!arena::head().python.lack_counters && (own.node == nullptr || !own.node->calls_out)) {
    thread.summoned = true;
  }
}

std::uint64_t longest_grant(const Thread& thread, const Pace& pace) {
  return python_code::is_interpreter(pace.trace->start) ? gap_between_checks(thread) : UINT64_MAX;
}

}  // namespace rafter::runtime::python
