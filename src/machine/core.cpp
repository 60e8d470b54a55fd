#include "machine/core.h"

#include <algorithm>
#include <cstring>
#include <random>

namespace rafter::machine {
namespace {

constexpr int steps_per_call = 2048;

// Keeps the compiler from knowing the value.
void hide(std::uint64_t& value) { __asm__ volatile("" : "+r"(value)); }

double least_seconds(Team& team, const Benchmark& benchmark) {
  double best = 0;
  for (int round = 0; round < 5; ++round) best = std::max(best, team.rate(benchmark));
  return 1 / best;
}

// Misses are priced at what programs usually get, as latencies are.
double usual_seconds(Team& team, const Benchmark& benchmark) {
  std::array<double, 5> rates{};
  for (double& rate : rates) rate = team.rate(benchmark);
  std::ranges::sort(rates);
  return 1 / rates[rates.size() / 2];
}

// One branch for each bit.
Benchmark branching_on(const std::vector<std::uint64_t>& words) {
  return {[&words](Workspace&) {
    for (std::uint64_t word : words) {
#pragma GCC unroll 64
      for (int bit = 0; bit < 64; ++bit, word >>= 1) {
        if ((word & 1) != 0) hide(word);
      }
    }
    return 64.0 * static_cast<double>(words.size());
  }};
}

// `Sum` is volatile for a sum that goes through memory.
template <class Number, class Sum>
double add_up(Workspace&) {
  const volatile Number term = 1;
  const Number one = term;
  Sum sum = 0;
#pragma GCC unroll 16
  for (int step = 0; step < steps_per_call; ++step) sum = sum + one;
  return sum;
}

double convert_to_and_fro(Workspace&) {
  std::uint64_t number = 1;
#pragma GCC unroll 16
  for (int step = 0; step < steps_per_call; ++step) {
    hide(number);
    number = static_cast<std::int64_t>(static_cast<double>(static_cast<std::int64_t>(number)));
  }
  hide(number);
  return steps_per_call;
}

// Loads at `place(call, random)`, which either wait for each other or do not. The loop is short, so
// that the core's window holds more of them than it can have in flight.
template <bool Waits>
Benchmark loading(const std::byte* data, auto place) {
  return {[=](Workspace& workspace) {
    const std::uint64_t call = ++workspace.position;
    std::uint64_t state = call * 0x9e37'79b9'7f4a'7c15 | 1;
    std::uint64_t zero = 0;
    std::uint64_t mask = 0;
    hide(mask);
#pragma GCC unroll 8
    for (int step = 0; step < steps_per_call; ++step) {
      state *= 0xd134'2543'de82'ef95;
      std::uint64_t loaded = 0;
      std::memcpy(&loaded, data + place(call, state >> 32) + zero, sizeof loaded);
      hide(loaded);
      if constexpr (Waits) zero = loaded & mask;
    }
    return static_cast<double>(steps_per_call);
  }};
}

}  // namespace

void measure_pipeline(Team& team, double clock_hz, Core& core) {
  // More outcomes than any predictor holds. Half of them are guessed wrongly.
  std::vector<std::uint64_t> words(4096, 0x5555'5555'5555'5555);
  const double predicted = least_seconds(team, branching_on(words));
  std::ranges::generate(words, std::mt19937_64());
  core.misprediction_cycles = 2 * clock_hz * (least_seconds(team, branching_on(words)) - predicted);
  core.conversion_cycles = clock_hz * least_seconds(team, {convert_to_and_fro});
  core.forwarding_cycles =
      std::max(0.0, clock_hz * least_seconds(team, {add_up<int, volatile int>}) - 1);
  core.vector_forwarding_cycles =
      std::max(0.0, clock_hz * (least_seconds(team, {add_up<double, volatile double>}) -
                                least_seconds(team, {add_up<double, double>})));
}

void measure_misses(Team& team, const std::byte* data, std::size_t bytes, double latency_seconds,
                    Core& core) {
  using Offset = std::uint64_t;
  constexpr Offset line = 64;
  constexpr Offset page = 4096;
  const Offset pages = std::min<Offset>(bytes, static_cast<Offset>(near_walk_bytes)) / page;
  const auto warm = [&](auto place) {
    Benchmark benchmark = loading<true>(data, place);
    benchmark.warm_up_amount = 4.0 * static_cast<double>(pages);
    return usual_seconds(team, benchmark);
  };
  // As many lines either way, so that only the walks differ.
  const double packed = warm([=](Offset, Offset random) { return (random & (pages - 1)) * line; });
  const double spread = warm([=](Offset, Offset random) {
    return (random & (pages - 1)) * page + (random >> 3 & (pages - 1) >> 3) % (page / line) * line;
  });
  core.near_walk_seconds = std::max(0.0, spread - packed);

  // Each call stays within so few pages that most of its loads find theirs in the TLB.
  constexpr Offset window = steps_per_call / 8 * page;
  const auto nearby = [=](Offset call, Offset random) {
    return (call * window & (bytes - 1)) + (random & (window - line));
  };
  const auto anywhere = [=](Offset, Offset random) { return random & (bytes - line); };
  core.memory_seconds = std::min(latency_seconds, usual_seconds(team, loading<true>(data, nearby)));
  core.far_walk_seconds = std::max(core.near_walk_seconds, latency_seconds - core.memory_seconds);
  core.misses_in_flight = core.memory_seconds / usual_seconds(team, loading<false>(data, nearby));
  core.walks_in_flight =
      core.far_walk_seconds / usual_seconds(team, loading<false>(data, anywhere));
}

}  // namespace rafter::machine
