#include "analysis/advice/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/advice/gpu.h"
#include "analysis/advice/steps.h"
#include "analysis/advice/subject.h"
#include "analysis/scaling/series.h"
#include "base/units.h"

namespace rafter::analysis {
namespace {

constexpr double least_row_share = 0.001;
constexpr double least_of_the_run = 0.01;
constexpr double least_of_a_row = 0.12;
constexpr std::size_t most_first = 3;
constexpr double nearest_roof = 1.5;
// That roof is the best of several patterns, and a loop that also writes stays below it.
constexpr double nearest_dram_roof = 1.8;
constexpr double nearest_gpu_roof = 1.25;

std::vector<Advice> advise_on_host(const Profile& profile, const Findings& findings) {
  if (profile.devices.empty() || profile.total.method.flops != Method::counted) return {};
  const Setting setting{profile, findings, profile.devices.front(), Roofs(profile.devices.front()),
                        inclusive_uses(profile)};
  const double whole = findings.whole.seconds.value_or(0);
  std::vector<Subject> rows;
  std::vector<Subject> native_rows;
  Found found;
  for (std::size_t index = 0; index < findings.rows.size(); ++index) {
    const Judged& row = findings.rows[index];
    if (!row.joinable || row.kernel->device != 0 || row.kernel->role() == Role::interpreter ||
        !(row.work.seconds > least_row_share * whole))
      continue;
    const Subject& subject = rows.emplace_back(setting, index);
    if (row.kernel->kind == KernelKind::line) {
      advise_on_python(subject, found);
      continue;
    }
    native_rows.push_back(subject);
    advise_on_calls(subject, found);
    if (row.work.samples < fewest_advised_samples || !is_timed(row.work) ||
        row.verdict.bound == Bound::system)
      continue;
    Found own;
    if (row.kernel->caller) {
      advise_on_copies(subject, own);
    } else {
      advise_on_instructions(subject, own);
      advise_on_control(subject, own);
    }
    advise_on_waiting(subject, own);
    advise_on_accesses(subject, own);
    advise_on_threads(subject, own);
    std::ranges::copy_if(own, std::back_inserter(found), [&](const Advice& advice) {
      return advice.saved_seconds >= least_of_a_row * subject.seconds;
    });
  }
  if (profile.total.samples >= fewest_advised_samples) {
    advise_on_flags(native_rows, found);
    advise_on_allocations(native_rows, found);
    advise_on_temporaries(rows, found);
  }
  std::erase_if(found, [&](const Advice& advice) {
    return !(advice.saved_seconds >= least_of_the_run * whole);
  });
  return found;
}

void advise_on_sizes(const Profile& profile, const Findings& findings, Found& found) {
  for (const Judged& row : findings.rows) {
    if (row.verdict.bound != Bound::size ||
        row.work.seconds < least_of_the_run * findings.whole.seconds.value_or(0))
      continue;
    const Kernel& kernel = *row.kernel;
    const double bytes = *launch_bytes(profile, row);
    const double enough = *profile.devices[kernel.device].saturation_bytes;
    found.push_back(
        {"too-small",
         fmt::format("Each launch moves {}, and it takes {} to saturate this device.",
                     format_bytes(bytes), format_bytes(enough)),
         kernel.kind >= KernelKind::gpu
             ? "Batch or fuse the launches, or capture them in a graph."
             : "Make an outer loop the parallel one, or run this one on a single thread.",
         *row.work.seconds *
             (1 - std::max(bytes / enough, 1 / row.verdict.mix_headroom.value_or(INFINITY))),
         {&kernel},
         {},
         kernel.file,
         kernel.line,
         {&kernel}});
  }
}

}  // namespace

std::vector<Advice> advise(const Profile& profile, const Findings& findings) {
  if (has_parameters(profile) && !profile.run.passes.empty()) return {};
  std::vector<Advice> found = advise_on_host(profile, findings);
  advise_on_sizes(profile, findings, found);
  std::ranges::move(advise_on_gpus(profile, findings), std::back_inserter(found));
  advise_on_operators(profile, findings, found);
  advise_on_steps(profile, findings, found);
  std::ranges::stable_sort(found, std::greater(), &Advice::saved_seconds);
  return found;
}

std::vector<Advice> fix_first(const std::vector<Advice>& all) {
  std::vector<Advice> first;
  std::set<const Kernel*> claimed;
  for (const Advice& advice : all) {
    const auto fits_better = [&](const Advice& other) {
      return !other.is_general && other.rows.front() == advice.rows.front() &&
             other.saved_seconds > advice.saved_seconds / 5;
    };
    if (advice.is_general && std::ranges::any_of(all, fits_better)) continue;
    // The system's seconds are no other advice's.
    if (advice.id != "allocation-churn" && !advice.is_of_step) {
      if (claimed.contains(advice.rows.front())) continue;
      claimed.insert(advice.rows.begin(), advice.rows.end());
    }
    first.push_back(advice);
    if (first.size() == most_first) break;
  }
  return first;
}

bool is_at_roof(const Judged& judged) {
  const Verdict& verdict = judged.verdict;
  if (judged.kernel != nullptr && judged.kernel->kind >= KernelKind::gpu)
    return verdict.bound && verdict.headroom && *verdict.headroom <= nearest_gpu_roof;
  if (verdict.bound == Bound::dram)
    return verdict.mix_headroom && *verdict.mix_headroom <= nearest_dram_roof;
  return verdict.headroom && *verdict.headroom <= nearest_roof && verdict.bound &&
         verdict.bound != Bound::system;
}

}  // namespace rafter::analysis
