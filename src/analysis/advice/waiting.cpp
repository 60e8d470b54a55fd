// Advice for loads that no prefetcher foresees.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/subject.h"
#include "base/units.h"

namespace rafter::analysis {
namespace {

constexpr double usual_gain = 4;  // of following several chains, where there is no model
constexpr double most_lines_in_flight = 3.5;

// The object with most lines beyond L1 among those that follow no stride. Null if there is none.
const ObjectUse* scattered_use(const Subject& row) {
  const ObjectUse* worst = nullptr;
  for (const ObjectUse& use : row.uses) {
    if (use.pattern == Pattern::indirect &&
        (worst == nullptr || row.seconds_to_move(use) > row.seconds_to_move(*worst)))
      worst = &use;
  }
  return worst;
}

void add_about(const ObjectUse* use, Advice advice, Found& found) {
  if (use != nullptr) advice.object = use->object;
  advice.is_general = true;
  found.push_back(std::move(advice));
}

void advise_on_latency(const Subject& row, const ObjectUse* use, Found& found) {
  double saved = row.seconds * (1 - 1 / usual_gain);
  if (row.model) {
    // Overlapping loads overlap their page walks too.
    saved = std::min(row.saved_without(Lifted::memory),
                     row.saved_without(Lifted::latency) + row.saved_without(Lifted::tlb));
    const bool is_strided =
        use == nullptr && std::ranges::count(row.uses, Pattern::stride, &ObjectUse::pattern) != 0;
    if (is_strided || row.least.line_by_line(moved_bytes(row.work)) >
                          most_lines_in_flight * row.seconds * row.threads)
      return;
  } else if (row.judged.verdict.bound != Bound::latency ||
             row.seconds < usual_gain * row.core_seconds()) {
    return;
  }
  add_about(use,
            row.advice("latency-bound",
                       fmt::format("Loads{} wait for lines that no prefetcher can foresee, and few "
                                   "are in flight at once.",
                                   use != nullptr ? " of " + quoted(row.object(*use)) : ""),
                       "Follow several chains at once, prefetch ahead, or sort the look-ups or lay "
                       "the data out in the order of their use.",
                       saved, Cause::latency),
            found);
}

void advise_on_pages(const Subject& row, const ObjectUse* use, Found& found) {
  if (!row.model || 2 * row.model->huge_misses > row.model->misses || row.model->tlb_misses <= 0)
    return;
  add_about(
      use,
      row.advice(
          "huge-pages",
          fmt::format("1 instruction in {} misses the TLB{}.",
                      rounded(row.model->instructions / row.model->tlb_misses),
                      use != nullptr ? ", as it goes all over " + quoted(row.object(*use)) : ""),
          "Use huge pages: set GLIBC_TUNABLES=glibc.malloc.hugetlb=1, or call "
          "madvise(MADV_HUGEPAGE) on the block before it is filled.",
          row.saved_without(Lifted::tlb), Cause::tlb),
      found);
}

}  // namespace

void advise_on_waiting(const Subject& row, Found& found) {
  const ObjectUse* use = scattered_use(row);
  advise_on_latency(row, use, found);
  advise_on_pages(row, use, found);
}

}  // namespace rafter::analysis
