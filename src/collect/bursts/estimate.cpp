#include "collect/bursts/estimate.h"

#include <algorithm>
#include <cmath>

namespace rafter::collect {
namespace {

// One in so many sets is simulated, so misses come in lumps of this size.
constexpr double lump = 16;
// What one burst alone may be off by. The scatter between bursts takes its place as they add up.
constexpr double doubt_of_one_burst = 0.25;

// Lines a use.
struct Ratio {
  double value = 0;
  double error = 0;
};

// Two standard deviations.
double chance_in(double lines) { return 2 * std::sqrt(lump * std::max(lines, 0.0)) + lump; }

Ratio ratio_of(const Traced& traced, std::size_t level) {
  const wire::Evidence::Sums& sums = traced.sums[level];
  if (sums.x <= 0 || sums.xx <= 0 || traced.covered_uses <= 0) {
    const double value = traced.lines[level] / traced.uses;
    return {value, doubt_of_one_burst * value +
                       (chance_in(traced.lines[level]) + traced.guesses[level]) / traced.uses};
  }
  const double x = sums.x;
  const double value = std::max(0.0, sums.y / x);
  const double bursts = std::max(1.0, x * x / sums.xx);
  const double squares = std::max(0.0, sums.yy - 2 * value * sums.xy + value * value * sums.xx);
  const double freedom = std::max(bursts - 1, 0.5);
  // Near Student's t for 95%.
  const double scatter =
      (2 + 2.5 / std::max(freedom, 2.0)) * std::sqrt(squares * bursts / freedom) / x;
  const double chance = chance_in(value * traced.covered_uses) / traced.covered_uses;
  return {value, std::max(scatter, chance) + doubt_of_one_burst * value / (bursts * bursts) +
                     std::max(0.0, sums.guesses / x)};
}

}  // namespace

std::array<Estimate, 3> estimate_lines(const Traced& traced, double uses, const Traced* others) {
  const bool borrows = traced.covered_uses <= 0 && others != nullptr && others->covered_uses > 0;
  const double open_uses = std::max(0.0, uses - (traced.uses - traced.covered_uses));
  std::array<Estimate, 3> estimates{};
  for (std::size_t level = 0; level < estimates.size(); ++level) {
    Ratio ratio = open_uses > 0 ? ratio_of(borrows ? *others : traced, level) : Ratio();
    if (borrows) ratio.error += doubt_of_one_burst * ratio.value;
    // Lines that were new to a burst were first touched some time, perhaps between bursts.
    const double first_touches =
        traced.covered_uses > 0 ? traced.sums[level].most_guesses : traced.guesses[level];
    estimates[level] = {traced.lines[level] - traced.covered_lines[level] + open_uses * ratio.value,
                        open_uses * ratio.error + std::max(0.0, first_touches)};
  }
  return estimates;
}

}  // namespace rafter::collect
