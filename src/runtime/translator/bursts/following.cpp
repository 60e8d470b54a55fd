#include "runtime/translator/bursts/following.h"

#include <algorithm>
#include <cstring>

#include "runtime/translator/code/code_map.h"
#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/lock.h"
#include "runtime/translator/core/pages.h"

namespace rafter::runtime::following {
namespace {

// Some ten thousand instructions. The block that fills it runs on into the room after it.
constexpr std::uint64_t path_bytes = 0x10000;
constexpr std::uint64_t pointer_period = 0x100'0000;
// The gaps grow with the work of the whole pass, so that paths grow only with its logarithm.
constexpr std::uint64_t shortest_gap = 2'000'000;
constexpr std::uint64_t paths_per_e_fold = 128;
// Translating is to take a fortieth of the time, at what the schedule of bursts takes it to cost.
constexpr std::uint64_t gap_per_translation = 40 * 1500;
// Code that waits for memory takes much time for little work. So all code asks for its first few
// paths, each after so many times the work of the last.
constexpr std::uint64_t least_followed_work = 200'000;
constexpr unsigned asked_paths = 3;
constexpr unsigned bits_between_asking = 2;
constexpr std::int64_t most_extras = 24;
constexpr unsigned visit_bits = 12;

std::uint64_t own_clock(const Thread& thread) {
  return clock_ns(CLOCK_THREAD_CPUTIME_ID) - thread.overhead_ns;
}

// The path ends where the pointer's period does, with the visits before it and room after it.
void make_room(Following& following) {
  constexpr std::uint64_t before = path_bytes + (1 << visit_bits);
  constexpr std::uint64_t size = pointer_period + before + path_bytes;
  const std::uint64_t memory = address_of(pages::allocate(size));
  const std::uint64_t end =
      (memory + before + pointer_period - 1) / pointer_period * pointer_period;
  pages::trim({memory, size}, {end - before, before + path_bytes});
  following.visits = pointer_to<std::uint8_t>(end - before);
  following.path = pointer_to<std::uint64_t>(end - path_bytes);
}

void turn_off(Thread& thread) {
  thread.slot(GS_PATH) = address_of(thread.pacing.following.path);
  if (std::exchange(thread.pacing.following.is_on, false)) prepare_return_pads(thread);
}

}  // namespace

void begin_if_due(Thread& thread, const Pace& pace, std::uint64_t work) {
  Pacing& pacing = thread.pacing;
  Following& following = pacing.following;
  const wire::Settings& settings = arena::settings();
  const bool is_in_burst = pacing.is_tracing && settings.tracing == wire::Tracing::in_bursts;
  const std::uint64_t hurry = settings.short_bursts ? 20 : 1;
  if (!settings.paths || following.since_ns != 0 || is_in_burst ||
      hurry * work < least_followed_work || thread.slot(GS_SELECTED) == 0 ||
      thread.borrows_process || pace.trace->module == 0)
    return;
  if (following.path == nullptr) make_room(following);
  std::uint8_t& visits = following.visits[pace.key * 0x9e37'79b1U >> (32 - visit_bits)];
  const bool is_asked =
      visits < asked_paths && following.extras < most_extras &&
      work >= least_followed_work << (bits_between_asking * visits) &&
      pacing.work >= following.last_at + gap_per_translation * following.translated;
  if (!is_asked && pacing.work < following.next_at) return;
  following.extras += is_asked ? 1 : -1;
  if (is_asked) ++visits;
  following.is_on = thread.summoned = true;
  following.translated = 0;
  following.since_ns = own_clock(thread);
  thread.slot(GS_PATH) = address_of(following.path);
  prepare_return_pads(thread);
}

void stop_clock(Thread& thread) {
  Following& following = thread.pacing.following;
  if (following.is_on || following.since_ns == 0) return;
  const auto spent =
      static_cast<std::int64_t>(own_clock(thread) - std::exchange(following.since_ns, 0));
  thread.overhead_ns += std::max<std::int64_t>(spent, 0);
}

void abandon(Thread& thread) {
  turn_off(thread);
  stop_clock(thread);
}

void finish(Thread& thread) {
  Pacing& pacing = thread.pacing;
  Following& following = pacing.following;
  if (following.is_on) {
    {
      const RuntimeLock lock;
      code_map::describe_to_host();
    }
    const std::uint64_t work = pacing.work - std::exchange(following.last_at, pacing.work);
    if (wire::Slot* slot = arena::sender().begin(wire::MessageKind::path)) {
      std::memcpy(slot->data.data(), following.path, slot->header.size = path_bytes);
      slot->header.work = work;
      send(thread, *slot);
    }
    const std::uint64_t gap =
        std::max({shortest_gap, arena::head().schedule.work / paths_per_e_fold,
                  gap_per_translation * following.translated});
    following.next_at = pacing.work + following.dice.around(gap);
  }
  turn_off(thread);
  thread.summoned = true;
}

}  // namespace rafter::runtime::following
