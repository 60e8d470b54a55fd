#include "collect/timeline/burst_windows.h"

namespace rafter::collect {
namespace {

struct MeanPace {
  double seconds = 0;
  double instructions = 0;

  void add(double pace, double weight) {
    seconds += pace * weight;
    instructions += weight;
  }
  double pace() const { return seconds / instructions; }
};

// Seconds an instruction, if the window shows that.
std::optional<double> pace_of(const CountedWindow& window) {
  const double counted = window.work.instructions.value_or(0) - window.traced_instructions;
  if (!window.work.seconds || counted <= window.traced_instructions) return std::nullopt;
  return *window.work.seconds / counted;
}

}  // namespace

void time_bursts(std::vector<CountedWindow>& windows) {
  std::map<symbols::CodeAddress, MeanPace> by_block;
  MeanPace all;
  for (const CountedWindow& window : windows) {
    const std::optional<double> pace = pace_of(window);
    if (!pace) continue;
    for (const auto& [block, instructions] : window.instructions) {
      by_block[block].add(*pace, instructions);
      all.add(*pace, instructions);
    }
  }
  for (CountedWindow& window : windows) {
    if (window.traced_instructions <= 0 || !window.work.seconds) continue;
    std::optional<double> pace = pace_of(window);
    MeanPace mean;
    for (const auto& [block, instructions] : window.instructions) {
      if (by_block[block].instructions > 0) mean.add(by_block[block].pace(), instructions);
    }
    if (mean.instructions <= 0) mean = all;
    if (!pace && mean.instructions > 0) {
      pace = mean.pace();
      window.work.method.seconds = Method::modelled;
    }
    window.work.seconds = window.work.thread_seconds =
        *window.work.seconds + pace.value_or(0) * window.traced_instructions;
  }
}

}  // namespace rafter::collect
