// Which loops stand for which roof, and on how much data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "machine/kernels/kernels.h"
#include "machine/team.h"
#include "machine/topology.h"

namespace rafter::machine {

// The data of one thread when it measures a level.
struct WorkingSet {
  std::size_t bytes = 0;
  std::size_t warm_up_bytes = 0;  // to go through before the caches hold what they will go on to
};

using WorkingSets = std::map<Level, WorkingSet>;

// Each fits its level and overflows the nearer ones. All threads together stay within
// `memory_bytes`; `usable_l3_bytes` is of one instance, or zero if it is all usable.
WorkingSets working_sets(const Topology& topology, int threads, std::uint64_t memory_bytes,
                         std::uint64_t usable_l3_bytes = 0);

// A roof, as yet without threads and value, and the loops whose best rate it is.
struct Contest {
  Roof roof;
  std::vector<Benchmark> entrants;
  std::vector<std::size_t> readers;  // those of them that write nothing
};

std::vector<Contest> compute_contests(const Features& features);
std::vector<Contest> bandwidth_contests(const Features& features, const WorkingSets& sets);

Benchmark stream_benchmark(const Features& features, const Pattern& pattern, Level level,
                           const WorkingSet& set);

// Links the 64-byte lines of `data` into one cycle that no prefetcher can follow. Each line starts
// with the offset of the next. `bytes` is a power of two.
void link_lines(std::byte* data, std::size_t bytes);

// Follows those links, from a workspace whose position is zero. Its work is loads.
Benchmark chase_benchmark(const WorkingSet& set);

}  // namespace rafter::machine
