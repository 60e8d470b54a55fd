#include "runtime/translator/x86/tuning.h"

#include "runtime/translator/code/hooks.h"

namespace rafter::runtime {
namespace {

using isa::Flow;

// Counting a taken branch costs about as much as counting so many blocks.
constexpr std::uint64_t cost_of_taken = 5;
constexpr std::uint64_t fewest_long_trips = 500;
constexpr std::uint64_t several_trips = 10;
// A trip of this many instructions takes as long as a counter's way through memory.
constexpr std::size_t long_trip = 40;
constexpr unsigned most_copies = 4;

void derive_counts(std::vector<Block>& blocks, std::span<const std::uint64_t> counts) {
  for (std::size_t index = 1; index < blocks.size(); ++index) {
    const Block& before = blocks[index - 1];
    blocks[index].is_derived =
        !before.loops && !blocks[index].loops && !before.steps.empty() &&
        is_plain_branch(before.steps.back()) && (before.is_derived || has_dead_flags(before)) &&
        counts[index] != 0 &&
        cost_of_taken * counts[index] >= (cost_of_taken - 1) * counts[index - 1];
  }
}

void tune_loops(std::vector<Block>& blocks, std::span<const std::uint64_t> counts) {
  const auto has_units = [](const Step& step) { return step.cost.unit != isa::Unit::none; };
  for (std::size_t index = 0; index + 1 < blocks.size(); ++index) {
    Block& block = blocks[index];
    if (!block.loops) continue;
    block.has_several_trips = counts[index] >= several_trips * counts[index + 1];
    block.is_short = counts[index] < fewest_long_trips * counts[index + 1];
    if (!block.is_short && std::ranges::none_of(block.steps, has_units))
      block.copies = std::min<unsigned>(most_copies, 1 + long_trip / block.steps.size());
  }
}

unsigned repeat_loop(std::vector<Block>& blocks, std::span<const std::uint64_t> counts) {
  const std::uint64_t start = blocks.front().steps.front().address;
  std::size_t steps = 0;
  for (std::size_t index = 0; index < blocks.size() && !hooks::any_at(start); ++index) {
    const Block& block = blocks[index];
    steps += block.steps.size();
    if (block.loops || block.steps.empty() || steps >= long_trip) break;
    const Step& last = block.steps.back();
    const bool jumps = last.flow == Flow::jump;
    if (!jumps && (!is_plain_branch(last) || index + 1 == blocks.size())) break;
    const std::uint64_t taken =
        counts[index] - (jumps ? 0 : std::min(counts[index], counts[index + 1]));
    if (last.target() != start || 2 * taken <= counts.front()) continue;

    std::vector<Block> trip(blocks.begin(),
                            blocks.begin() + static_cast<std::ptrdiff_t>(index) + 1);
    trip.back().repeats = true;
    if (!jumps) trip.push_back({.leaves = true});
    const unsigned copies = std::min<unsigned>(most_copies, 1 + long_trip / steps);
    for (unsigned count = 1; count < copies; ++count)
      blocks.insert(blocks.begin(), trip.begin(), trip.end());
    return copies;
  }
  return 1;
}

}  // namespace

unsigned tune(Plan& plan, std::span<const std::uint64_t> counts) {
  derive_counts(plan.blocks, counts);
  tune_loops(plan.blocks, counts);
  return repeat_loop(plan.blocks, counts);
}

}  // namespace rafter::runtime
