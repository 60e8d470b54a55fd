#include "runtime/translator/meeting/renewal.h"

#include <sys/mman.h>

#include <algorithm>

#include "runtime/translator/cache/code_cache.h"
#include "runtime/translator/cache/recovery.h"

namespace rafter::runtime {
namespace {

void move_counts(wire::Bank& live, wire::Bank& past) {
  for (wire::CounterId id = 0; id < arena::counters_in_use(); ++id) {
    if (const std::uint64_t count = live.count(id)) past.counters[id] = count;
  }
  // That zeroes them, and gives back the pages that reading has allocated.
  for (auto* words : {&live.counters, &live.advances}) {
    if (madvise(words->data(), sizeof *words, MADV_REMOVE) != 0)
      std::fill_n(words->begin(), arena::counters_in_use(), 0);
  }
  past.evidence.used = std::exchange(live.evidence.used, 0);
  std::copy_n(live.evidence.entries.begin(), past.evidence.used, past.evidence.entries.begin());
  ObjectLedger::move_accesses(live.cells, past.cells);
}

}  // namespace

void renew_translations() {
  std::vector<wire::Bank*> banks;
  for (const Thread* thread : all_threads())
    std::ranges::copy(thread->banks, std::back_inserter(banks));
  if (!arena::begin_new_record(banks, move_counts)) return;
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
