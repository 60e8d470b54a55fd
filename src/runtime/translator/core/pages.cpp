#include "runtime/translator/core/pages.h"

#include <sys/mman.h>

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
    if (const long start = map(size); !failed(start)) return pointer_to<void>(start);
  }
}

}  // namespace rafter::runtime::pages
