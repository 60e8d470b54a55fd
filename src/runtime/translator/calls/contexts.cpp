#include "runtime/translator/calls/contexts.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "runtime/common/python_frames.h"
#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/cache/recovery.h"
#include "runtime/translator/calls/booking.h"
#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/arena.h"
#include "runtime/translator/thread/translating.h"
#include "runtime/translator/traffic/owners.h"
#include "runtime/translator/x86/hooking.h"

namespace rafter::runtime::contexts {
namespace {

// All in instructions. A call of ten microseconds is some 15,000 to 100,000.
constexpr std::uint64_t least_booked_work = 2000;
constexpr std::uint64_t least_busy_work = 10'000;
constexpr std::int64_t price_of_entry = 6000;
constexpr std::int64_t price_of_group = 100;
constexpr std::int64_t most_debt = 3'000'000;
// Hooking and unhooking translate code again, so a short run can afford only so many.
constexpr std::size_t first_hooks = 64;
constexpr std::uint64_t work_per_hook = 20'000'000;

constexpr std::size_t most_contexts = 4096;
constexpr std::uint64_t longest_function = 64 << 10;

std::unordered_set<std::uint64_t> ever_hooked;
std::unordered_map<std::uint64_t, wire::ContextId> by_key;
std::atomic<std::uint32_t> unhookings;
// That of the first thread, for which the others are taken to work.
std::atomic<wire::ContextId> lead_context;

bool may_be_hooked(std::uint64_t entry) {
  const auto code =
      entry != 0 && !ever_hooked.contains(entry) ? code_map::code_at(entry) : std::nullopt;
  if (!code || code->module == 0 || hooks::about_code_at(entry) != Hook::none) return false;
  std::string_view name = code_map::path_of(code->module);
  name.remove_prefix(name.rfind('/') + 1);
  return !name.starts_with("libc.") && !name.starts_with("libc-") && !name.starts_with("ld-");
}

// Only the host can unwind. But the return addresses are among the words of the stack that point
// into code, and a stale one costs no more than a hook that is not needed.
bool hook_callers(Thread& thread, std::uint64_t address) {
  const Translating translating(thread);
  static std::array<std::uint64_t, 2048> words;
  static std::unordered_set<std::uint64_t> looked_at;
  const std::size_t before = ever_hooked.size();
  const auto hook = [&](std::uint64_t entry) {
    if (!may_be_hooked(entry)) return;
    ever_hooked.insert(entry);
    hooks::set(entry, Hook::long_call);
    code_cache::drop(entry, entry + 1);
  };
  words[0] = address;
  const std::size_t count =
      1 + read_memory(thread.registers.stack_pointer(), &words[1], sizeof words - 8) / 8;
  for (const std::uint64_t word : std::span(words).first(count)) {
    if (ever_hooked.size() >= first_hooks + arena::head().schedule.work / work_per_hook) break;
    if (word >> 47 != 0 || owners::of(word) != wire::code_object || !looked_at.insert(word).second)
      continue;
    hook(function_called_before(word));
    if (const std::uint64_t around = hooks::indirect_target_before(word);
        word - around < longest_function)
      hook(around);
  }
  return ever_hooked.size() != before;
}

void unhook(Thread& thread, std::uint64_t entry) {
  const Translating translating(thread);
  hooks::remove_about_code(entry);
  code_cache::drop(entry, entry + 1);
  ++unhookings;
}

void pay_for(Thread& thread, std::uint64_t entry) {
  Calling& calling = thread.calling;
  const std::uint64_t work = thread.pacing.work;
  calling.debt -= static_cast<std::int64_t>(work - std::exchange(calling.paid_until, work));
  if (calling.debt < 0) {
    calling.debt = 0;
    calling.entered = {};
  }
  calling.debt += price_of_entry + price_of_group * thread.bank->calls.watched_used;
  // Of two that share a place, the more frequent one keeps it.
  Calling::Entered& entered = calling.entered[entry % calling.entered.size()];
  if (entered.times == 0) entered.entry = entry;
  entered.times += entered.entry == entry ? 1 : -1;
  if (calling.debt < most_debt) return;
  const Calling::Entered worst = std::ranges::max(calling.entered, {}, &Calling::Entered::times);
  unhook(thread, worst.times > 1 ? worst.entry : entry);
  calling.entered = {};
  calling.debt = most_debt / 4;
}

void describe(Thread& thread, std::uint64_t entry, wire::ContextId lead) {
  const OwnTime own_time(thread);
  wire::Slot* slot =
      arena::sender().begin_sample(wire::MessageKind::call_context, context_of(thread, entry));
  if (slot == nullptr) return;
  slot->header.work = lead;
  send(thread, *slot);
}

// Without room for another, it is 0.
wire::ContextId context_for(Thread& thread, std::uint64_t key, bool& is_new) {
  Calling::Known& known = thread.calling.known[(key >> 32) % thread.calling.known.size()];
  if (known.key == key) return known.context;
  const RuntimeLock lock;
  const auto found = by_key.find(key);
  is_new = found == by_key.end() && by_key.size() < most_contexts;
  known = {key, found != by_key.end() ? found->second : 0};
  if (is_new) {
    known.context = by_key[key] = ++arena::head().contexts;
    code_map::describe_to_host();
  }
  return known.context;
}

bool begin(Thread& thread, wire::ContextId context) {
  if (thread.number == 0) lead_context.store(context, std::memory_order_relaxed);
  return context == thread.bank->calls.context || booking::change_context(*thread.bank, context);
}

// Its later calls would all seem to be the last one that was seen.
void leave_if_unhooked(Thread& thread) {
  Calling& calling = thread.calling;
  if (calling.unhookings_seen == unhookings) return;
  const RuntimeLock lock;
  calling.unhookings_seen = unhookings;
  if (calling.depth == 0 ||
      hooks::about_code_at(calling.frames[calling.depth - 1].entry) != Hook::none)
    return;
  --calling.depth;
  begin(thread,
        calling.depth != 0 && thread.number == 0 ? calling.frames[calling.depth - 1].context : 0);
}

}  // namespace

bool note_busy(Thread& thread, Trace& trace, std::uint64_t work) {
  if (work < least_booked_work || trace.module == 0 || !arena::settings().objects ||
      thread.borrows_process || has_python())
    return false;
  booking::watch(*thread.bank, trace.counts_begin, trace.counts_end);
  leave_if_unhooked(thread);
  // Code that is already busy may get new callers.
  constexpr std::uint64_t looks_per_e_fold = 32;
  const std::uint64_t all = thread.pacing.work;
  if (work < least_busy_work || (trace.has_led_to_callers && all < thread.calling.next_look_at))
    return false;
  trace.has_led_to_callers = true;
  thread.calling.next_look_at = all + std::max(all / looks_per_e_fold, 20 * least_busy_work);
  return hook_callers(thread, trace.start);
}

void enter(Thread& thread, std::uint64_t entry) {
  if (thread.borrows_process) return;
  Calling& calling = thread.calling;
  const std::uint64_t stack_pointer = thread.registers.stack_pointer();
  std::size_t& depth = calling.depth;
  while (depth > 0 && calling.frames[depth - 1].stack_pointer < stack_pointer) --depth;
  // A jump to another function keeps the frame.
  const std::uint64_t return_address = thread.registers.return_address();
  while (depth > 0 && calling.frames[depth - 1].stack_pointer == stack_pointer &&
         calling.frames[depth - 1].return_address != return_address)
    --depth;
  // The levels of a recursion share their contexts.
  const std::span open =
      std::span(calling.frames).first(std::min(depth, calling.frames.size() - 1));
  depth = std::ranges::find(open, entry, &Calling::Frame::entry) - open.begin();

  const wire::ContextId lead =
      thread.number != 0 ? lead_context.load(std::memory_order_relaxed) : 0;
  const std::uint64_t outer = depth > 0 ? calling.frames[depth - 1].context : 0;
  std::uint64_t key = 0;
  for (const std::uint64_t part : {outer << 32 | lead, return_address, entry}) {
    key = (key ^ part) * 0x9e37'79b9'7f4a'7c15;
    key ^= key >> 29;
  }
  bool is_new = false;
  const wire::ContextId context = context_for(thread, key, is_new);
  calling.frames[depth++] = {stack_pointer, return_address, entry, context};
  if (!begin(thread, context)) return unhook(thread, entry);
  if (is_new) describe(thread, entry, lead);
  pay_for(thread, entry);
}

}  // namespace rafter::runtime::contexts
