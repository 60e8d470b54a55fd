#include "launch/plan.h"

#include <algorithm>

namespace rafter::launch {
namespace {

Step first_step(const Options& options, bool is_translatable) {
  if (options.counters) return {PassKind::counters};
  if (options.pass == PassKind::gpu) return {PassKind::gpu};
  if (options.twice || options.pass == PassKind::time || !is_translatable) return {PassKind::time};
  if (options.pass) return {PassKind::traffic, false, wire::Tracing::always};
  // Tracing every access slows the program too much for its times to mean anything.
  if (options.all_sets) return {PassKind::count, false, wire::Tracing::always};
  return {PassKind::count, false, wire::Tracing::in_bursts, true, options.timeline};
}

}  // namespace

std::optional<Step> next_step(const Options& options, const Progress& progress) {
  if (progress.done.empty()) return first_step(options, progress.is_translatable);
  if (!options.twice) return std::nullopt;
  const auto ran = [&](PassKind kind) { return std::ranges::count(progress.done, kind) != 0; };
  if (progress.has_gpu_kernels)
    return ran(PassKind::gpu) ? std::nullopt : std::optional(Step{PassKind::gpu, true});
  if (!progress.is_translatable) return std::nullopt;
  if (!progress.has_times && progress.done.size() == 1)
    return Step{.kind = PassKind::count, .is_hidden = true, .is_timed = true};
  if (!ran(PassKind::traffic)) return Step{PassKind::traffic, true, wire::Tracing::always};
  if (options.timeline && progress.has_counts && progress.done.back() == PassKind::traffic)
    return Step{.kind = PassKind::count, .is_hidden = true, .has_windows = true};
  return std::nullopt;
}

}  // namespace rafter::launch
