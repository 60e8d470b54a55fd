#include "machine/sizes.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/terminal.h"
#include "machine/memory_limit.h"
#include "machine/team.h"

namespace rafter::machine {
namespace {

using Clock = std::chrono::steady_clock;
using Quad = double __attribute__((vector_size(32)));

#ifdef __x86_64__
[[gnu::target_clones("arch=x86-64-v3", "default")]]
#endif
void update(Quad* data, std::size_t lines, int steps) {
  for (Quad* block = data; block < data + 2 * lines; block += 8) {
    Quad part[8];
#pragma GCC unroll 8
    for (int at = 0; at < 8; ++at) part[at] = block[at] * 0.5 + 1.0;
    for (int step = 1; step < steps; ++step) {
#pragma GCC unroll 8
      for (Quad& each : part) each = each * 0.5 + 1.0;
    }
#pragma GCC unroll 8
    for (int at = 0; at < 8; ++at) block[at] = part[at];
  }
}

double seconds_for_a_launch(Team& team, std::size_t threads, std::size_t lines, int steps) {
  const std::size_t launches = std::clamp<std::size_t>((1 << 19) / lines / steps, 2, 4000);
  double best = INFINITY;
  for (int round = 0; round < 3; ++round) {
    std::atomic<std::size_t> arrivals = 0;
    team.run([&](std::size_t thread, Workspace& workspace) {
      Clock::time_point start;
      for (std::size_t launch = 0; launch <= launches; ++launch) {
        update(reinterpret_cast<Quad*>(workspace.data), lines, steps);
        ++arrivals;
        for (int spins = 0; arrivals < (launch + 1) * threads; ++spins) {
          if (spins > 100'000) std::this_thread::yield();
        }
        if (launch == 0) start = Clock::now();
      }
      if (thread == 0)
        best = std::min(best, std::chrono::duration<double>(Clock::now() - start).count() /
                                  static_cast<double>(launches));
    });
  }
  return best;
}

}  // namespace

void measure_sizes(Profile& profile) {
  const Topology topology = host_topology();
  const double largest =
      std::min(8.0 * static_cast<double>(profile.devices.front().caches.back().size_bytes),
               static_cast<double>(memory_limit_bytes()) / 4);
  for (const std::size_t threads :
       std::set<std::size_t>{1, std::max<std::size_t>(topology.cores, 1)}) {
    const auto most_lines =
        static_cast<std::size_t>(std::max(largest / static_cast<double>(threads), 16e6) / 64);
    Team team(topology, static_cast<int>(threads), 64 * most_lines);
    for (const int steps : {1, 8}) {
      show_progress(fmt::format("Measuring sizes on {} threads", threads));
      for (int size = 0; 4 * std::lround(std::exp2(size / 2.0)) <= static_cast<long>(most_lines);
           size += size < 2 ? 2 : 1) {
        const std::size_t lines = 4 * std::lround(std::exp2(size / 2.0));
        profile.kernels.push_back(
            {.id = static_cast<int>(profile.kernels.size()) + 1,
             .name = "update",
             .calls = 1,
             .self = {.seconds = seconds_for_a_launch(team, threads, lines, steps),
                      .method = {.seconds = Method::counted}},
             .parameters = {{"bytes", std::to_string(64 * lines * threads)},
                            {"threads", std::to_string(threads)},
                            {"intensity", fmt::format("{}", steps / 4.0)}}});
      }
    }
  }
  show_progress("");
}

}  // namespace rafter::machine
