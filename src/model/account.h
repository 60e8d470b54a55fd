// What the model of the core says of a piece of work.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>

namespace rafter {

enum class Cause {
  instructions,
  divider,
  chain,
  branches,
  l2,
  l3,
  dram,
  latency,
  tlb,
  system,
  unexplained
};

// The limits that one run of the model goes without. The first are in the order of the causes.
enum class Lifted {
  instructions,
  divider,
  chain,
  branches,
  l2,
  l3,
  dram,
  latency,
  tlb,
  core,    // the first four together
  memory,  // and the other five
  nothing
};
inline constexpr std::size_t modelled_causes = 9;
inline constexpr std::size_t model_runs = 12;

// Of the instructions that some path went through, for all of their executions.
struct Modelled {
  double instructions = 0;
  std::array<double, model_runs> thread_seconds{};
  double mispredictions = 0;
  double tlb_misses = 0;
  double misses = 0;                     // of L1
  double huge_misses = 0;                // those of them in huge pages
  std::array<double, 3> wasted_bytes{};  // at L2, L3 and DRAM: prefetched, and never used
  bool operator==(const Modelled&) const = default;

  double without(Lifted lifted) const { return thread_seconds[static_cast<std::size_t>(lifted)]; }
  void add(const Modelled& part, double times = 1) {
    for (const auto figure : {&Modelled::instructions, &Modelled::mispredictions,
                              &Modelled::tlb_misses, &Modelled::misses, &Modelled::huge_misses})
      this->*figure += times * part.*figure;
    for (std::size_t run = 0; run < model_runs; ++run)
      thread_seconds[run] += times * part.thread_seconds[run];
    for (std::size_t level = 0; level < wasted_bytes.size(); ++level)
      wasted_bytes[level] += times * part.wasted_bytes[level];
  }
};

// What of a core its instructions keep busiest.
enum class Unit { width, loads, stores, accesses, vectors, integers };

// The line of a kernel's own code that has most to do with a cause.
struct Culprit {
  Cause cause = Cause::instructions;
  std::string file;
  int line = 0;
  double thread_seconds = 0;  // of the whole kernel, that lifting the limit would save
  double executions = 0;      // of the line's worst branch
  double mispredictions = 0;
  bool operator==(const Culprit&) const = default;
};

}  // namespace rafter
