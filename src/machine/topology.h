// The allowed CPUs and the caches that they share.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/device.h"

struct hwloc_topology;

namespace rafter::machine {

struct Cpu {
  int number = 0;  // the operating system's
  // Per cache of Topology::caches: the bytes that this CPU adds to those of the CPUs before it,
  // which is zero where it shares an instance with one of them.
  std::vector<std::uint64_t> added_cache_bytes;
  int node = 0;  // the nearest NUMA node, by the operating system's number
};

struct Topology {
  std::string name;
  // In the order that gives any number of threads the most: fast cores before slow ones, spread
  // over packages and caches, and a core's second thread after every core's first.
  std::vector<Cpu> cpus;
  int cores = 1;
  std::uint64_t memory_bytes = 0;
  std::vector<int> nodes;       // that have memory
  std::vector<Cache> caches;    // of the first CPU, nearest first: L1, L2 and perhaps L3
  bool caches_assumed = false;  // the system did not say how large L1 or L2 is

  // How much of `caches[index]` each of the first `threads` CPUs has to itself.
  std::uint64_t share_bytes(std::size_t index, int threads) const;

  // The thread counts to measure: 1, the cores, the CPUs, and at most four more between.
  std::vector<int> thread_counts() const;
};

// Of the CPUs that the calling process may run on, or of all that the machine has.
Topology host_topology(bool whole = false);

Topology describe(hwloc_topology* loaded);

}  // namespace rafter::machine
