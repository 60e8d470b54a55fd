#include "runtime/translator/thread/windows.h"

#include <algorithm>

#include "runtime/translator/core/arena.h"

namespace rafter::runtime {
namespace {

// A report that is slow, for the many counters that it looks through, puts the next one off by this
// many times as long.
constexpr std::uint64_t rest_after_report = 25;

bool send_increments(const wire::Bank& bank, std::uint64_t* reported) {
  wire::Slot* slot = nullptr;
  const wire::CounterId counters = arena::counters_in_use();
  // To read a page of shared memory is to allocate it, and a place uses few of its pages.
  constexpr wire::CounterId per_page = 4096 / sizeof(std::uint64_t);
  std::array<std::uint8_t, wire::most_counters / per_page> is_resident;
  const bool is_sparse =
      bank.place != 0 && system_call(SYS_mincore, bank.counters.data(),
                                     counters * sizeof(std::uint64_t), is_resident.data()) == 0;
  for (wire::CounterId id = 0; id < counters; ++id) {
    if (is_sparse && (is_resident[id / per_page] & 1) == 0) {
      id += per_page - 1;
      continue;
    }
    const std::uint64_t count = bank.count(id);
    if (count == reported[id]) continue;
    if (slot == nullptr) slot = arena::sender().begin(wire::MessageKind::counts);
    if (slot == nullptr) return false;
    slot->header.work = bank.self;
    const wire::Increment increment{
        id, static_cast<std::int64_t>(count - std::exchange(reported[id], count))};
    std::memcpy(slot->data.data() + slot->header.size, &increment, sizeof increment);
    slot->header.size += sizeof increment;
    if (slot->header.size + sizeof increment > slot->data.size())
      SampleSender::finish(*std::exchange(slot, nullptr));
  }
  if (slot != nullptr) SampleSender::finish(*slot);
  return true;
}

}  // namespace

void end_window(Thread& thread) {
  const std::uint64_t interval = arena::settings().interval_ns;
  if (interval == 0 || thread.borrows_process) return;
  const std::uint64_t start = clock_ns(CLOCK_MONOTONIC);
  for (std::size_t index = 0; index < thread.banks.size(); ++index) {
    const wire::Bank* bank = thread.banks[index];
    Reported& reported = thread.reported[index];
    if (bank != thread.bank && reported.is_current) continue;
    if (!send_increments(*bank, reported.counters)) return;
    reported.is_current = true;
  }
  wire::Slot* slot = arena::sender().begin(wire::MessageKind::window_end);
  if (slot == nullptr) return;
  const std::uint64_t end = slot->header.time_ns;
  send(thread, *slot);
  thread.window_end_ns =
      ((end + std::min(rest_after_report * (end - start), 5 * interval)) / interval + 1) * interval;
}

void end_window_if_due(Thread& thread) {
  const std::uint64_t interval = arena::settings().interval_ns;
  if (interval == 0) return;
  const std::uint64_t now = monotonic_ns();
  if (thread.window_end_ns == 0) thread.window_end_ns = (now / interval + 1) * interval;
  if (now >= thread.window_end_ns) end_window(thread);
}

}  // namespace rafter::runtime
