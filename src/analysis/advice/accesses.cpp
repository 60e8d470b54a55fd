// Advice on the order in which a loop goes through its data.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/advice/compiler.h"
#include "analysis/advice/subject.h"
#include "base/units.h"
#include "model/names.h"

namespace rafter::analysis {
namespace {

constexpr double line_bytes = 64;
constexpr double least_waste = 2.5;  // bytes moved over those that had to be
constexpr double fewest_passes = 6;

Level level_beyond(Level level) {
  return level == Level::l1 ? Level::l2 : level == Level::l2 ? Level::l3 : Level::dram;
}

// What a walk in order would move: a line that is written comes in and goes out.
double needed_bytes(const ObjectUse& use) {
  return std::max(use.loaded_bytes, use.stored_bytes) + use.stored_bytes;
}

double trips_per_entry(const Kernel& loop) {
  return loop.trips.value_or(0) / std::max(loop.calls.value_or(1), 1.0);
}

void add(const Subject& row, const ObjectUse& use, Advice advice, Found& found) {
  advice.object = use.object;
  const auto same = std::ranges::find(found, advice.id, &Advice::id);
  if (same == found.end()) return found.push_back(std::move(advice));
  // The object with most to gain is named, and the change helps the others too.
  const double both = std::min(same->saved_seconds + advice.saved_seconds, 0.95 * row.seconds);
  if (advice.saved_seconds > same->saved_seconds) *same = std::move(advice);
  same->saved_seconds = both;
}

// What it saves if the object's lines move as those of `mended` do.
double saved_by(const Subject& row, const ObjectUse& use, const ObjectUse& mended) {
  const double moving = row.seconds_to_move();
  if (moving <= 0) return 0;
  const double gain = row.seconds_to_move(use) - row.seconds_to_move(mended);
  return row.model ? row.saved_without(Lifted::memory) * gain / moving
                   : row.seconds * gain / (moving + row.core_seconds());
}

ObjectUse in_order(ObjectUse use) {
  for (double& moved : use.moved_bytes) moved = std::min(moved, needed_bytes(use));
  use.pattern = Pattern::unit;
  return use;
}

void advise_on_stride(const Subject& row, const ObjectUse& use, Found& found) {
  const double waste = bytes_at(use, Level::l2) / needed_bytes(use);
  if (use.pattern != Pattern::stride || waste < least_waste) return;
  const bool is_record = use.stride_bytes <= 256;
  double saved = saved_by(row, use, in_order(use));
  // Interchanged, the sum down a column becomes many sums side by side, and no chain.
  if (!is_record && row.loop->code.carry == Carry::reduction) {
    const double moving =
        row.seconds_to_move() - row.seconds_to_move(use) + row.seconds_to_move(in_order(use));
    saved = std::max(saved, row.seconds - std::max(moving, row.least.core()));
  }
  add(row, use,
      row.advice("strided-access",
                 fmt::format(
                     "{} is walked with a stride of {} bytes, and {} of each line fetched is used.",
                     quoted(row.object(use)), use.stride_bytes, format_percent(1 / waste)),
                 is_record ? "Keep the fields that this loop uses in arrays of their own."
                           : "Interchange the loops or transpose the array, so that the inner loop "
                             "moves along a row; or tile them.",
                 saved, row.user_of(use)),
      found);
}

// Lines that would fit in the cache but for its sets.
void advise_on_conflicts(const Subject& row, const ObjectUse& use, Found& found) {
  const Kernel& loop = row.user_of(use);
  const double trips = trips_per_entry(loop);
  const double lines = bytes_at(use, Level::l2) / line_bytes / (use.stored_bytes > 0 ? 2 : 1) /
                       std::max(loop.calls.value_or(1), 1.0);
  const auto& caches = row.setting.device.caches;
  for (auto cache = caches.rbegin(); cache != caches.rend(); ++cache) {
    const double waste = bytes_at(use, level_beyond(cache->level)) / needed_bytes(use);
    const auto sets = static_cast<std::int64_t>(cache->size_bytes / 64 / std::max(cache->ways, 1));
    if (waste < least_waste || sets == 0) continue;
    std::string evidence;
    if (use.pattern == Pattern::stride && use.stride_bytes % 256 == 0) {
      const std::int64_t reached = sets / std::gcd(sets, use.stride_bytes / 64);
      if (4 * reached > sets || lines <= static_cast<double>(reached * cache->ways) ||
          lines * line_bytes > static_cast<double>(cache->size_bytes))
        continue;
      evidence = fmt::format("The stride of {}, {} bytes, reaches only {} of {}'s {} sets.",
                             quoted(row.object(use)), use.stride_bytes, reached,
                             name_of(cache->level), sets);
    } else if (use.pattern == Pattern::unit && cache->level == Level::l1 && trips >= 32 &&
               loop.self.loads > cache->ways * *loop.trips / 2) {
      evidence = fmt::format(
          "Each line of {} is fetched {} times, because the loop's streams evict each other from "
          "one set of L1.",
          quoted(row.object(use)), rounded(waste));
    } else {
      continue;
    }
    ObjectUse mended = cache->level == Level::l1 ? in_order(use) : use;
    for (auto level = static_cast<std::size_t>(cache->level); level < mended.moved_bytes.size();
         ++level)
      mended.moved_bytes[level] = in_order(use).moved_bytes[level];
    return add(
        row, use,
        row.advice("conflict-misses", evidence,
                   "Pad each row or array by 64 bytes, so that they are not a power of two apart.",
                   saved_by(row, use, mended), loop),
        found);
  }
}

// How often the whole object crossed a level's boundary.
double passes_of(const Subject& row, const ObjectUse& use, Level level) {
  const double size = row.object(use).size_bytes.value_or(0);
  return size > 0
             ? bytes_at(use, level) / size / (use.stored_bytes > 0.25 * use.loaded_bytes ? 2 : 1)
             : 0;
}

// How often one run of the nest fetches the object, or 0 if nothing shows that it is one run and
// not a benchmark's repetitions. Another large object that is fetched less often does.
double refetches(const Subject& row, const ObjectUse& use, const Kernel& outer, Level level) {
  const Kernel* top = &outer;
  while (row.loop_around(*top) != nullptr) top = row.loop_around(*top);
  const double size = *row.object(use).size_bytes;
  const double passes = passes_of(row, use, level);
  // What one run of the nest fetches only once, no order of its loops can save.
  if (passes < least_waste * std::max(top->calls.value_or(1), 1.0) / top->threads.value_or(1))
    return 0;
  double most = 0;
  bool fills_another = false;
  for (const ObjectUse& other : row.setting.uses[top->id - 1]) {
    const double other_size = row.object(other).size_bytes.value_or(0);
    const double other_passes = std::min(passes_of(row, other, level),
                                         bytes_at(other, Level::l1) / std::max(other_size, 1.0));
    if (other.object == use.object || 16 * other_size < size || other_passes < 0.4) continue;
    fills_another = fills_another || other.loaded_bytes < 0.1 * other.stored_bytes;
    const bool is_stencil =
        use.loaded_bytes > 1.5 * bytes_at(use, level) && std::abs(other_size - size) < 0.1 * size;
    if (passes >= (is_stencil ? least_waste : fewest_passes) * other_passes)
      most = std::max(most, passes / other_passes);
  }
  // Sweep after sweep over the same data, with nothing between them.
  const Kernel& inner = row.user_of(use);
  const double sweeps = passes / std::max(outer.calls.value_or(1), 1.0);
  const bool only_sweeps =
      inner.parent == outer.id && !fills_another &&
      row.setting.findings.kernels[inner.id - 1].work.instructions >
          0.95 * row.setting.findings.kernels[outer.id - 1].work.instructions.value_or(0);
  return std::max(most, only_sweeps && sweeps >= fewest_passes ? sweeps : 0);
}

void advise_on_blocking(const Subject& row, const ObjectUse& use, Found& found) {
  const Kernel& inner = row.user_of(use);
  const Kernel* outer = inner.kind == KernelKind::loop ? row.loop_around(inner) : nullptr;
  if (outer == nullptr || !row.object(use).size_bytes ||
      (use.pattern != Pattern::unit && use.pattern != Pattern::stride))
    return;
  // A nest that is tiled already asks for little in its two inner loops.
  const double tile_bytes = bytes_at(use, Level::l1) / std::max(outer->calls.value_or(1), 1.0);
  const auto& caches = row.setting.device.caches;
  for (const Cache& cache : std::vector(caches.rbegin(), caches.rend())) {
    const auto capacity = static_cast<double>(cache.size_bytes);
    if (cache.level == Level::l1 || tile_bytes < capacity || *row.object(use).size_bytes < capacity)
      continue;
    const double times = refetches(row, use, *outer, level_beyond(cache.level));
    if (times == 0) continue;
    ObjectUse mended = use;
    for (auto level = static_cast<std::size_t>(cache.level); level < mended.moved_bytes.size();
         ++level)
      mended.moved_bytes[level] /= std::min(times, 32.0);
    mended.moved_bytes[1] =
        std::min(mended.moved_bytes[1], use.moved_bytes[1] / std::min(times, 32.0));
    return add(
        row, use,
        row.advice(
            "needs-blocking",
            fmt::format("{} ({}) is reused only after it has left {}, and so is fetched {} times.",
                        quoted(row.object(use)), format_bytes(*row.object(use).size_bytes),
                        name_of(cache.level), rounded(times)),
            fmt::format(
                "Tile the loops, so that a block of at most {} is finished before the next.",
                format_bytes(capacity / 2)),
            saved_by(row, use, mended), *outer),
        found);
  }
}

// A fresh page has just been cleared by the system, and so is in the cache.
void advise_on_writing(const Subject& row, const ObjectUse& use, Found& found) {
  const double in_memory = bytes_at(use, Level::dram);
  if (use.pattern != Pattern::unit || use.loaded_bytes > 0.05 * use.stored_bytes ||
      in_memory < 1.6 * use.stored_bytes || in_memory > least_waste * use.stored_bytes)
    return;
  if (4096 * row.work.page_faults.value_or(0) > 0.3 * use.stored_bytes ||
      row.work.system_seconds > row.seconds / 2 || !row.work.bytes.contains(Level::dram))
    return;
  const double share = (in_memory - use.stored_bytes) / row.work.bytes.at(Level::dram);
  add(row, use,
      row.advice("write-allocate",
                 fmt::format("{} is only written, yet each of its lines is first read from memory.",
                             quoted(row.object(use))),
                 Compiler(row.loop->code).is_rust()
                     ? "Use streaming stores, such as std::arch::x86_64::_mm256_stream_pd."
                     : "Use streaming stores, such as _mm256_stream_pd or Clang's "
                       "__builtin_nontemporal_store.",
                 share * std::min(row.memory_seconds(), 2 * row.seconds_to_move()),
                 row.user_of(use)),
      found);
}

}  // namespace

void advise_on_accesses(const Subject& row, Found& found) {
  if (!row.loop->code.is_users || !row.work.bytes.contains(Level::l2)) return;
  for (const ObjectUse& use : row.uses) {
    if (needed_bytes(use) <= 0 || row.object(use).kind == ObjectKind::other) continue;
    advise_on_stride(row, use, found);
    advise_on_conflicts(row, use, found);
    advise_on_blocking(row, use, found);
    advise_on_writing(row, use, found);
  }
  // Padding is the smaller change.
  const auto stride = std::ranges::find(found, "strided-access", &Advice::id);
  if (stride != found.end() && std::ranges::count(found, "conflict-misses", &Advice::id) != 0)
    stride->is_general = true;
}

}  // namespace rafter::analysis
