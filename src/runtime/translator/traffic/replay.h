// Plays one buffer of entries through the cache model.
#pragma once

#include <cstdint>
#include <span>

#include "cachesim/hierarchy.h"
#include "runtime/translator/objects/ledger.h"
#include "runtime/translator/traffic/pile_up.h"

namespace rafter::runtime {

enum class Coverage {
  sampled,   // one group of sets stands for all
  probing,   // likewise, and the others' first level is watched for pile-ups
  piled_up,  // every set is simulated, and accesses that pile up are counted in all of them
  exact,
};

struct ReplayState {
  cachesim::Hierarchy caches;
  PileUpDetector detector;
  std::uint64_t* counters = nullptr;
  ObjectLedger objects;
};

// `entries` is aligned to 64 bytes. Returns how many lines were touched, unless sampled.
std::uint64_t replay(std::span<const std::uint64_t> entries, Coverage coverage, ReplayState& state);

}  // namespace rafter::runtime
