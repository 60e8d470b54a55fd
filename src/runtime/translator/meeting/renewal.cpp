#include "runtime/translator/meeting/renewal.h"

#include <sys/mman.h>

#include <algorithm>

#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/cache/recovery.h"

namespace rafter::runtime {
namespace {

void carry_over(wire::Bank& past, wire::Bank& next, bool ends_stretch) {
  ObjectLedger::carry_blocks(past.cells, next.cells, ends_stretch);
  next.calls.context = past.calls.context;
}

}  // namespace

void renew_translations() {
  std::vector<wire::Bank*> banks;
  for (const Thread* thread : all_threads())
    std::ranges::copy(thread->banks, std::back_inserter(banks));
  if (!arena::begin_new_record(banks, carry_over)) return;
  code_cache::clear();
  forget_shortfalls();
  for (const Thread* thread : all_threads()) {
    for (const Reported& reported : thread->reported) {
      if (reported.counters != nullptr)
        madvise(reported.counters, sizeof(wire::Bank::counters), MADV_DONTNEED);
      if (reported.cells != nullptr)
        madvise(reported.cells, ObjectLedger::weighed_bytes, MADV_DONTNEED);
    }
  }
  forget_return_pads();
}

}  // namespace rafter::runtime
