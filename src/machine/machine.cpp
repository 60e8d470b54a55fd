#include "machine/machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>

#include "base/terminal.h"
#include "base/units.h"
#include "machine/benchmarks.h"
#include "machine/core.h"
#include "machine/estimates.h"
#include "machine/links.h"
#include "machine/memory_limit.h"
#include "machine/pace.h"
#include "machine/second_try.h"

namespace rafter::machine {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds time_per_team{6};
constexpr int fewest_rounds = 3;

struct Standing {
  Contest contest;
  std::vector<double> entrant_best;
  Peak peak;
};

// After two rounds, only the loops that could still win go on.
void run_round(Team& team, Standing& standing, int round) {
  double best = 0;
  for (std::size_t index = 0; index < standing.entrant_best.size(); ++index) {
    double& own_best = standing.entrant_best[index];
    if (round >= 2 && own_best < 0.9 * standing.peak.best()) continue;
    const double rate = team.rate(standing.contest.entrants[index]);
    own_best = std::max(own_best, rate);
    best = std::max(best, rate);
  }
  standing.peak.add(best);
}

class Survey {
 public:
  Machine run() {
    result_.device = {.name = topology_.name,
                      .allowed_cpus = static_cast<int>(topology_.cpus.size()),
                      .caches = topology_.caches};
    for (const int threads : topology_.thread_counts()) measure_team(threads);
    reconcile(result_.device.roofs);
    measure_links(topology_, features_, memory_bytes_, result_);
    show_progress("");
    add_warnings();
    return result_;
  }

 private:
  void measure_team(int threads) {
    const WorkingSet memory = working_sets(topology_, threads, memory_bytes_).at(Level::dram);
    Team team(topology_, threads, memory.bytes + (1 << 20));
    if (threads == 1 && topology_.caches.size() > 2) find_usable_l3(team, memory);
    const WorkingSets sets = working_sets(topology_, threads, memory_bytes_, usable_l3_bytes_);
    if (threads == 1) measure_latencies(team, sets);

    std::vector<Standing> standings;
    for (const auto& contests :
         {compute_contests(features_), bandwidth_contests(features_, sets)}) {
      for (const Contest& contest : contests) {
        standings.push_back({contest, std::vector<double>(contest.entrants.size())});
      }
    }
    // Rounds go through every figure in turn, so that one disturbance cannot spoil all of a
    // figure's measurements.
    const Clock::time_point deadline = Clock::now() + time_per_team;
    for (int round = 0; round < fewest_rounds || Clock::now() < deadline; ++round) {
      bool all_settled = true;
      for (Standing& standing : standings) {
        if (standing.peak.settled() && standing.contest.roof.operation) continue;
        show_progress(fmt::format("Measuring on {} of {} CPUs, round {}: {}", threads,
                                  topology_.cpus.size(), round + 1, standing.contest.roof.name));
        run_round(team, standing, round);
        all_settled = all_settled && standing.peak.settled();
      }
      if (all_settled) break;
    }
    for (const Standing& standing : standings) {
      Roof& roof = result_.device.roofs.emplace_back(standing.contest.roof);
      roof.threads = threads;
      roof.value = standing.peak.best();
      if (standing.peak.spread() > 0.1) ++unsettled_;
      if (threads == 1 && roof.level > Level::l1) note_read_rate(team, standing);
    }
    pinned_ = pinned_ && team.pinned();
    cpu_share_ = std::min(cpu_share_, team.cpu_share());
  }

  // The loops that only read have mostly dropped out of the contest early.
  void note_read_rate(Team& team, const Standing& standing) {
    const Level level = *standing.contest.roof.level;
    double& rate = result_.device.core->read_rates.at(level == Level::dram ? 2
                                                      : level == Level::l3 ? 1
                                                                           : 0);
    for (const std::size_t index : standing.contest.readers)
      rate = std::max(
          {rate, standing.entrant_best[index], team.rate(standing.contest.entrants[index])});
  }

  double read_rate(Team& team, const WorkingSet& set) const {
    return team.rate(stream_benchmark(features_, {"r", features_.vector_bits}, Level::l3, set));
  }

  // A guest is told the size of a cache that it shares with other guests.
  void find_usable_l3(Team& team, const WorkingSet& memory) {
    show_progress("Measuring the size of L3");
    const std::uint64_t reported = topology_.caches[2].size_bytes;
    std::map<std::uint64_t, double> rate_by_size;
    double memory_rate = 0;
    for (int round = 0; round < fewest_rounds; ++round) {
      for (std::uint64_t size = 3 * topology_.caches[1].size_bytes;
           size <= std::min<std::uint64_t>(reported, memory.bytes); size += size / 3) {
        rate_by_size[size] = std::max(rate_by_size[size], read_rate(team, {size, 2 * size}));
      }
      memory_rate = std::max(memory_rate, read_rate(team, memory));
    }
    usable_l3_bytes_ = usable_bytes(reported, rate_by_size, memory_rate);
    result_.device.caches[2].size_bytes = usable_l3_bytes_;
  }

  void measure_latencies(Team& team, const WorkingSets& sets) {
    show_progress("Measuring latencies");
    for (const auto& [level, set] : sets) {
      if (level == Level::dram) continue;
      const std::size_t bytes = std::bit_floor(set.bytes);
      team.run([&](std::size_t, Workspace& workspace) {
        link_lines(workspace.data, bytes);
        workspace.position = 0;
      });
      Peak peak;
      for (int round = 0; round < 5; ++round) {
        peak.add(team.rate(chase_benchmark({bytes, 2 * bytes})));
      }
      result_.device.latencies.push_back({level, 1 / peak.best()});
    }
    team.run([](std::size_t, Workspace& workspace) { workspace.position = 0; });
    measure_pace(team, result_.device);
    measure_pipeline(team, *result_.device.clock_hz, result_.device.core.emplace());
  }

  void add_warnings() {
    auto& warnings = result_.warnings;
    const std::size_t roofs = result_.device.roofs.size();
    if (cpu_share_ < 0.75 || 5 * unsettled_ > roofs) {
      warnings.push_back(
          {noisy_machine,
           fmt::format("The machine was busy while its roofs were measured: {} of {} did not "
                       "settle, and a thread had its CPU for {} of the time. They may be too low, "
                       "so Rafter measures them again when it finds the machine quiet, as "
                       "'rafter machine' does.",
                       unsettled_, roofs, format_percent(cpu_share_))});
    }
    if (!pinned_) {
      warnings.push_back({"not-pinned",
                          "Threads could not be pinned, so the roofs may be too low; allow "
                          "sched_setaffinity and run 'rafter machine'."});
    }
    if (topology_.caches_assumed) {
      warnings.push_back({"caches-assumed",
                          "The system does not report its caches, so typical sizes stand in; "
                          "give the real ones with 'rafter record --cache'."});
    }
  }

  const Topology topology_ = host_topology();
  const Features features_ = host_features();
  const std::uint64_t memory_bytes_ = memory_limit_bytes() / 2;
  std::uint64_t usable_l3_bytes_ = 0;
  std::size_t unsettled_ = 0;
  bool pinned_ = true;
  double cpu_share_ = 1;
  Machine result_;
};

std::string digest_of(const Topology& topology, std::string text) {
  text += fmt::format(" {} {}", fmt::join(topology.nodes, ","), topology.cores);
  if (topology.caches.back().victim) text += " victim";
  for (const Cpu& cpu : topology.cpus)
    text += fmt::format(" {}", fmt::join(cpu.added_cache_bytes, ","));
  return fmt::format("{:016x}", std::hash<std::string>()(text));
}

}  // namespace

std::string node_type() {
  const Topology topology = host_topology(true);
  const Features features = host_features();
  // Like nodes report slightly different amounts of memory.
  const double memory = std::round(2 * std::log2(static_cast<double>(topology.memory_bytes) + 1));
  return digest_of(topology, fmt::format("{} {} {} {} {}", RAFTER_VERSION, topology.name, memory,
                                         features.vector_bits, compute_kernels(features).size()));
}

std::string allowance() { return digest_of(host_topology(), ""); }

std::pair<Device, int> unmeasured() {
  const Topology topology = host_topology(true);
  const auto instances = std::ranges::count_if(
      topology.cpus, [](const Cpu& cpu) { return cpu.added_cache_bytes.back() != 0; });
  return {{.name = topology.name,
           .allowed_cpus = static_cast<int>(topology.cpus.size()),
           .caches = topology.caches},
          std::max(static_cast<int>(instances), 1)};
}

Machine measure() { return Survey().run(); }

}  // namespace rafter::machine
