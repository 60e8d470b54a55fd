// Plays one buffer of entries through the cache model.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "cachesim/hierarchy.h"
#include "runtime/translator/traffic/ledger.h"
#include "runtime/translator/traffic/pile_up.h"

namespace rafter::runtime {

enum class Coverage {
  sampled,   // one group of sets stands for all
  probing,   // likewise, and the others' first level is watched for pile-ups
  piled_up,  // every set is simulated, and accesses that pile up are counted in all of them
  exact,
};

// Accesses that missed each level, and those for which that was a guess, hit or miss.
struct Lines {
  std::array<std::uint64_t, 3> past{};
  std::array<std::uint64_t, 3> guessed{};  // [N] is about `past[N]`
  std::uint64_t simulated = 0;             // hits too, and not weighted

  Lines operator-(Lines earlier) const {
    for (std::size_t level = 0; level < past.size(); ++level) {
      earlier.past[level] = past[level] - earlier.past[level];
      earlier.guessed[level] = guessed[level] - earlier.guessed[level];
    }
    earlier.simulated = simulated - earlier.simulated;
    return earlier;
  }
};

// From 0 to 1, and a half where guesses are a twentieth of the traffic. Traffic that is slight
// beside what passes L1 need not be known so well.
inline double trust_in(std::uint64_t guessed, std::uint64_t past, std::uint64_t past_l1) {
  const double ratio = 20 * static_cast<double>(guessed) /
                       (static_cast<double>(past) + static_cast<double>(past_l1) / 20 + 1);
  return 1 / (1 + ratio * ratio);
}

struct ReplayState {
  cachesim::Hierarchy caches;
  // The sampled sets of L1 again, but as out of date as the others, which see only probes. Held
  // against those, the true ones would seem to miss too seldom.
  cachesim::Hierarchy probed;
  PileUpDetector detector;
  std::uint64_t* counters = nullptr;
  bool follows_objects = false;
  ObjectLedger objects;
  Lines lines;
  std::uint32_t flushed = 0;  // lines that are known to be absent, though their sets are not full
};

// `entries` is aligned to 64 bytes. Returns how many lines were touched.
std::uint64_t replay(std::span<const std::uint64_t> entries, Coverage coverage, ReplayState& state);

}  // namespace rafter::runtime
