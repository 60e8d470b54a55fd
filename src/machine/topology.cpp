#include "machine/topology.h"

#include <hwloc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <set>
#include <utility>

#include "base/error.h"

namespace rafter::machine {
namespace {

struct CacheKind {
  hwloc_obj_type_t type;
  Cache assumed;
};

constexpr std::array<CacheKind, 3> cache_kinds = {{
    {HWLOC_OBJ_L1CACHE, {Level::l1, 32 << 10, 8}},
    {HWLOC_OBJ_L2CACHE, {Level::l2, 1 << 20, 16}},
    {HWLOC_OBJ_L3CACHE, {Level::l3, 0, 16}},
}};

// The CPUs under `object`, taking one from each child in turn.
std::vector<hwloc_obj_t> spread(hwloc_obj_t object) {
  if (object->type == HWLOC_OBJ_PU) return {object};
  std::vector<std::pair<std::size_t, hwloc_obj_t>> turns;
  for (unsigned child = 0; child < object->arity; ++child) {
    std::size_t turn = 0;
    for (hwloc_obj_t cpu : spread(object->children[child])) turns.emplace_back(turn++, cpu);
  }
  std::ranges::stable_sort(turns, {}, [](const auto& turn) { return turn.first; });
  std::vector<hwloc_obj_t> cpus;
  cpus.reserve(turns.size());
  for (const auto& turn : turns) cpus.push_back(turn.second);
  return cpus;
}

unsigned rank_in_core(hwloc_obj_t cpu) {
  return cpu->parent->type == HWLOC_OBJ_CORE ? cpu->sibling_rank : 0;
}

hwloc_obj_t cache_above(hwloc_topology* loaded, hwloc_obj_t cpu, hwloc_obj_type_t type) {
  hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(loaded, type, cpu);
  return cache != nullptr && cache->attr->cache.size > 0 ? cache : nullptr;
}

std::string model_name(hwloc_obj_t cpu) {
  for (hwloc_obj_t object = cpu; object != nullptr; object = object->parent) {
    if (const char* model = hwloc_obj_get_info_by_name(object, "CPUModel")) {
      const std::string name = model;
      return name.substr(0, name.find_last_not_of(' ') + 1);
    }
  }
  return "CPU";
}

void add_cache(Topology& topology, hwloc_topology* loaded, const std::vector<hwloc_obj_t>& cpus,
               const CacheKind& kind) {
  Cache cache = kind.assumed;
  if (hwloc_obj_t first = cache_above(loaded, cpus.front(), kind.type)) {
    const auto& reported = first->attr->cache;
    cache.size_bytes = reported.size;
    if (reported.associativity > 0) cache.ways = reported.associativity;
    if (reported.linesize > 0) cache.line_bytes = static_cast<int>(reported.linesize);
    const char* inclusive = hwloc_obj_get_info_by_name(first, "Inclusive");
    cache.victim = cache.level == Level::l3 && inclusive != nullptr && *inclusive == '0';
  } else if (cache.level == Level::l3) {
    return;
  } else {
    topology.caches_assumed = true;
  }
  topology.caches.push_back(cache);
  std::set<hwloc_obj_t> seen;
  for (std::size_t index = 0; index < cpus.size(); ++index) {
    hwloc_obj_t instance = cache_above(loaded, cpus[index], kind.type);
    std::uint64_t added = 0;
    if (instance == nullptr) {
      added = cache.level != Level::l3 && rank_in_core(cpus[index]) == 0 ? cache.size_bytes : 0;
    } else if (seen.insert(instance).second) {
      added = instance->attr->cache.size;
    }
    topology.cpus[index].added_cache_bytes.push_back(added);
  }
}

}  // namespace

std::uint64_t Topology::share_bytes(std::size_t index, int threads) const {
  std::uint64_t bytes = 0;
  for (int thread = 0; thread < threads; ++thread) bytes += cpus[thread].added_cache_bytes[index];
  return bytes / threads;
}

std::vector<int> Topology::thread_counts() const {
  std::set<int> counts = {cores, static_cast<int>(cpus.size())};
  const double ratio = std::max(2.0, std::pow(cores, 1.0 / 5));
  for (int step = 0; std::lround(std::pow(ratio, step)) < cores; ++step) {
    counts.insert(static_cast<int>(std::lround(std::pow(ratio, step))));
  }
  return {counts.begin(), counts.end()};
}

Topology describe(hwloc_topology* loaded) {
  std::vector<hwloc_obj_t> cpus = spread(hwloc_get_root_obj(loaded));
  // hwloc numbers the kinds of core from the most frugal to the fastest.
  std::ranges::stable_sort(cpus, {}, [&](hwloc_obj_t cpu) {
    return std::pair(rank_in_core(cpu), -hwloc_cpukinds_get_by_cpuset(loaded, cpu->cpuset, 0));
  });
  Topology topology;
  topology.memory_bytes = hwloc_get_root_obj(loaded)->total_memory;
  topology.name = model_name(cpus.front());
  topology.cores = static_cast<int>(std::ranges::count(cpus, 0U, rank_in_core));
  for (hwloc_obj_t cpu : cpus) {
    topology.cpus.push_back(
        {static_cast<int>(cpu->os_index), {}, std::max(hwloc_bitmap_first(cpu->nodeset), 0)});
  }
  for (hwloc_obj_t node = nullptr;
       (node = hwloc_get_next_obj_by_type(loaded, HWLOC_OBJ_NUMANODE, node)) != nullptr;) {
    topology.nodes.push_back(static_cast<int>(node->os_index));
  }
  for (const CacheKind& kind : cache_kinds) add_cache(topology, loaded, cpus, kind);
  return topology;
}

Topology host_topology(bool whole) {
  // The plugins only find devices, and loading their drivers takes longer than all the rest.
  const bool is_users_choice = std::getenv("HWLOC_PLUGINS_PATH") != nullptr;
  setenv("HWLOC_PLUGINS_PATH", "", 0);
  hwloc_topology_t loaded = nullptr;
  hwloc_topology_init(&loaded);
  if (!is_users_choice) unsetenv("HWLOC_PLUGINS_PATH");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(loaded,
                                                                          hwloc_topology_destroy);
  hwloc_topology_set_flags(loaded, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM |
                                       (whole ? HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED
                                              : HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING));
  if (hwloc_topology_load(loaded) != 0) {
    throw Error(ExitStatus::own_failure, "cannot read this machine's topology",
                "check that /sys and /proc are mounted and that no HWLOC_ variable is set");
  }
  return describe(loaded);
}

}  // namespace rafter::machine
