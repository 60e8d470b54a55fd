#include "runtime/translator/bursts/evidence.h"

#include <algorithm>
#include <span>

namespace rafter::runtime::evidence {
namespace {

using wire::Evidence;

std::span<Evidence> entries_of(wire::Bank& bank) {
  return std::span(bank.evidence.entries).first(bank.evidence.used);
}

// Calls `add` with each entry that has been used, and with what its counters have gained.
template <class Add>
void take_gains(wire::Bank& bank, const Add& add) {
  for (Evidence& entry : entries_of(bank)) {
    const std::uint64_t uses = bank.count(entry.uses) - entry.seen_uses;
    if (static_cast<std::int64_t>(uses) <= 0) continue;
    entry.seen_uses += uses;
    auto lines = entry.seen;
    for (std::uint32_t index = 0; index < lines.size(); ++index) {
      entry.seen[index] = bank.counters[entry.access + index];
      lines[index] = entry.seen[index] - lines[index];
    }
    add(entry, uses, lines);
  }
}

}  // namespace

void watch(wire::Bank& bank, const Trace& trace) {
  wire::EvidenceTable& table = bank.evidence;
  if (trace.accesses.empty() || std::exchange(bank.counters[trace.is_watched], 1) != 0) return;
  for (const auto& [uses, access] : trace.accesses) {
    if (table.used == table.entries.size()) return;
    table.entries[table.used] = {.uses = uses, .access = access};
    ++table.used;
  }
}

void pass_over(wire::Bank& bank) {
  take_gains(bank, [](const auto&...) {});
}

void end_round(wire::Bank& bank, const Weights& trust) {
  take_gains(bank, [&](Evidence& entry, std::uint64_t uses, const auto& lines) {
    entry.is_open = true;
    entry.covered_uses += uses;
    for (std::size_t level = 0; level < trust.size(); ++level) {
      const auto weight = static_cast<float>(trust[level]);
      const auto guesses =
          static_cast<float>(level == 0 ? 0 : lines[wire::first_guess_counter + level - 1]);
      Evidence::Point& point = entry.open[level];
      entry.covered_lines[level] += lines[level];
      point.x += weight * static_cast<float>(uses);
      point.y += weight * static_cast<float>(lines[level]);
      point.guesses += weight * guesses;
      point.plain_guesses += guesses;
    }
  });
}

void end_burst(wire::Bank& bank, const Weights& weights) {
  for (Evidence& entry : entries_of(bank)) {
    if (!entry.is_open) continue;
    entry.is_open = false;
    for (std::size_t level = 0; level < weights.size(); ++level) {
      const auto weight = static_cast<float>(weights[level]);
      const Evidence::Point point = std::exchange(entry.open[level], {});
      const float x = weight * point.x;
      const float y = weight * point.y;
      Evidence::Sums& sums = entry.sums[level];
      sums = {sums.x + x,
              sums.y + y,
              sums.xx + x * x,
              sums.xy + x * y,
              sums.yy + y * y,
              sums.guesses + weight * point.guesses,
              std::max(sums.most_guesses, point.plain_guesses)};
    }
  }
}

}  // namespace rafter::runtime::evidence
