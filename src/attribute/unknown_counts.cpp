#include "attribute/unknown_counts.h"

#include <algorithm>
#include "model/nesting.h"

namespace rafter::attribute {
namespace {

void forget_counts(Work& work) {
  work = {.seconds = work.seconds,
          .thread_seconds = work.thread_seconds,
          .system_seconds = work.system_seconds,
          .waiting_seconds = work.waiting_seconds,
          .blocked_seconds = work.blocked_seconds,
          .page_faults = work.page_faults,
          .samples = work.samples,
          .doubtful_seconds = work.doubtful_seconds,
          .method = {.seconds = work.method.seconds}};
}

void forget_counts(const std::set<int>& functions, std::vector<Kernel>& kernels) {
  for (Kernel& kernel : kernels) {
    if (!functions.contains(outermost(kernels, kernel).id)) continue;
    forget_counts(kernel.self);
    kernel.calls = kernel.trips = std::nullopt;
  }
}

}  // namespace

void forget_uncounted(Attribution& attribution) {
  std::set<int> uncounted;
  for (const auto& [id, work] : work_by_function(attribution.kernels)) {
    if (work.instructions == 0) uncounted.insert(id);
  }
  forget_counts(uncounted, attribution.kernels);
}

void forget_incomplete(const std::set<symbols::CodeAddress>& natively, Attribution& attribution) {
  std::set<int> incomplete;
  for (const Kernel& kernel : attribution.kernels) {
    if (std::ranges::any_of(
            attribution.addresses[kernel.id - 1],
            [&](symbols::CodeAddress address) { return natively.contains(address); }))
      incomplete.insert(outermost(attribution.kernels, kernel).id);
  }
  forget_counts(incomplete, attribution.kernels);
  forget_counts(attribution.total);
}

}  // namespace rafter::attribute
