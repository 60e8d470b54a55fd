#include "machine/links.h"

#include <fmt/format.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/terminal.h"
#include "machine/benchmarks.h"
#include "machine/core.h"

namespace rafter::machine {
namespace {

constexpr std::size_t largest_chase = std::size_t{1} << 30;

bool bind(std::byte* data, std::size_t bytes, int node) {
  std::vector<std::uint64_t> mask(node / 64 + 2);
  mask[node / 64] = std::uint64_t{1} << node % 64;
  return syscall(SYS_mbind, data, bytes, MPOL_BIND, mask.data(), 64 * mask.size(), 0) == 0;
}

// A latency is the middle one of several: unlike a roof, it stands for what programs usually get.
NodeLink measure_link(Topology topology, const Cpu& cpu, const Features& features, std::byte* data,
                      std::size_t bytes, Core* core) {
  topology.cpus = {cpu};
  Team team(topology, 1, 4096);
  team.run([&](std::size_t, Workspace& workspace) { workspace = {data}; });
  std::array<double, 9> rates{};
  for (double& rate : rates) rate = team.rate(chase_benchmark({bytes, 0}));
  std::ranges::sort(rates);
  NodeLink link{.from = cpu.node, .latency_seconds = 1 / rates[rates.size() / 3]};
  team.run([&](std::size_t, Workspace& workspace) { workspace = {data}; });
  for (const char* arrays : {"r", "rrrr"}) {
    const Benchmark reads =
        stream_benchmark(features, {arrays, features.vector_bits}, Level::dram, {bytes, 0});
    for (int round = 0; round < 5; ++round)
      link.bandwidth = std::max(link.bandwidth, team.rate(reads));
  }
  if (core != nullptr) measure_misses(team, data, bytes, link.latency_seconds, *core);
  return link;
}

}  // namespace

void measure_links(const Topology& topology, const Features& features, std::uint64_t memory_bytes,
                   Machine& machine) {
  Device& device = machine.device;
  const bool has_several = topology.nodes.size() > 1;
  const std::size_t bytes = std::bit_floor(std::min<std::size_t>(
      largest_chase, memory_bytes / std::max<std::size_t>(topology.nodes.size(), 1)));
  std::vector<int> unbound;
  for (const int node : has_several ? topology.nodes : std::vector{topology.cpus.front().node}) {
    show_progress(fmt::format("Measuring the memory of node {}", node));
    const Mapping memory = map_plain_data(bytes);
    if (has_several && !bind(memory.get(), bytes, node)) {
      unbound.push_back(node);
      // Wherever its pages then lie, the first CPU's own memory still gives the latency.
      if (node != topology.cpus.front().node) continue;
    }
    link_lines(memory.get(), bytes);
    std::set<int> measured;
    for (const Cpu& cpu : topology.cpus) {
      if (!measured.insert(cpu.node).second) continue;
      const bool is_first = &cpu == &topology.cpus.front() && node == cpu.node;
      NodeLink link = measure_link(topology, cpu, features, memory.get(), bytes,
                                   is_first ? &*device.core : nullptr);
      link.to = node;
      if (is_first) device.latencies.push_back({Level::dram, link.latency_seconds});
      if (std::ranges::count(unbound, node) == 0) device.links.push_back(link);
    }
  }
  for (const Cpu& cpu : topology.cpus) {
    if (has_several) device.node_of_cpu[cpu.number] = cpu.node;
  }
  if (!unbound.empty()) {
    machine.warnings.push_back(
        {"not-bound", fmt::format("Memory could not be placed on NUMA node {}, so its bandwidth "
                                  "and latency are unknown. Allow mbind, and run 'rafter machine'.",
                                  fmt::join(unbound, ", "))});
  }
}

}  // namespace rafter::machine
