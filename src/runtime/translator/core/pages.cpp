#include "runtime/translator/core/pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "runtime/common/system_call.h"
#include "runtime/translator/core/arena.h"
#include "runtime/translator/core/errands.h"
#include "runtime/translator/core/stubs.h"

namespace rafter::runtime::pages {
namespace {

constexpr std::size_t reserve_bytes = std::size_t{16} << 20;

std::atomic<long> reserve;
void (*on_exhaustion)();
std::array<Range, 1 << 15> noted;  // any more are left behind
std::atomic<std::size_t> noted_count;

std::span<Range> noted_ranges() {
  return std::span(noted).first(std::min(noted_count.load(), noted.size()));
}

long map(std::size_t size) {
  return system_call(SYS_mmap, nullptr, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void spend_reserve() {
  errands::give_up(wire::Refusal::out_of_memory);
  const long start = reserve.exchange(0);
  if (start <= 0) run_out();
  system_call(SYS_munmap, start, reserve_bytes);
}

}  // namespace

void set_up(void (*exhausted)()) {
  on_exhaustion = exhausted;
  if (reserve == 0) reserve = map(reserve_bytes);
  std::set_new_handler(spend_reserve);
}

void end_program() {
  arena::head().has_ended_program = true;
  system_call(SYS_exit_group, 125);
}

void run_out() {
  for (;;) on_exhaustion();
}

void* allocate(std::size_t size) {
  for (;; spend_reserve()) {
    const long start = map(size);
    if (failed(start)) continue;
    note({static_cast<std::uint64_t>(start), size});
    return pointer_to<void>(start);
  }
}

void trim(Range allocated, Range kept) {
  for (Range& range : noted_ranges()) {
    if (range.start == allocated.start) range = kept;
  }
  const std::uint64_t end = kept.start + kept.size;
  system_call(SYS_munmap, allocated.start, kept.start - allocated.start);
  system_call(SYS_munmap, end, allocated.start + allocated.size - end);
}

void note(Range mapped) {
  if (!errands::is_attached) return;
  if (const std::size_t index = noted_count++; index < noted.size()) noted[index] = mapped;
}

std::vector<Range> all() {
  std::vector<Range> ranges(noted_ranges().begin(), noted_ranges().end());
  if (reserve > 0) ranges.push_back({static_cast<std::uint64_t>(reserve), reserve_bytes});
  return ranges;
}

}  // namespace rafter::runtime::pages
