// Notices when the sampled sets cannot stand for the others.
//
// A stride of 512 bytes or a multiple keeps an access in a few sets. If it moves on to the others
// in time, as a walk down one column after another does, sampling is still fair. If it does not,
// and its misses matter, every set must be simulated for as long as it runs.
#pragma once

#include <bit>
#include <cstdint>

namespace rafter::runtime {

// Address bits 8 to 11 choose a group of four sets of L1, and of every set below them. One group is
// simulated. It is not the first or last, where aligned data and its padding lie.
inline constexpr unsigned set_groups = 16;
inline constexpr unsigned sampled_group = 6;
inline constexpr std::uint32_t sampled_address = sampled_group << 8;

constexpr unsigned group_of(std::uint64_t line) { return (line >> 2) % set_groups; }

// What probes have seen of one access. Threads share it without a lock.
struct MissHistory {
  bool piles_up = false;
  std::uint8_t patience = 0;  // probes to sit through before a verdict, once one has proved wrong
  std::uint8_t probes = 0;
  std::uint8_t last_probe = 0;
  std::uint16_t groups = 0;
  std::uint16_t misses = 0;
};

class PileUpDetector {
 public:
  void note_miss(MissHistory& history, std::uint64_t line) {
    const auto group = static_cast<std::uint16_t>(1U << group_of(line));
    ++misses_;
    history.groups |= group;
    if (history.groups == UINT16_MAX) {
      history = {.patience = history.piles_up ? long_patience : history.patience};
    } else if (history.piles_up) {
      ++piled_misses_;
      piled_groups_ |= group;
    } else {
      if (history.last_probe != probe_ && history.probes < long_patience) ++history.probes;
      history.last_probe = probe_;
      if (history.misses < misses_per_verdict) ++history.misses;
      history.piles_up = history.misses == misses_per_verdict && history.probes >= history.patience;
    }
  }

  // Ends a probe in which `lines` were touched. Returns whether piled-up misses mattered in it.
  bool end_probe(std::uint64_t lines) {
    const bool matters = 4 * piled_misses_ > misses_ && 10 * piled_misses_ > lines &&
                         std::popcount(piled_groups_) < fewest_even_groups;
    ++probe_;
    misses_ = piled_misses_ = piled_groups_ = 0;
    return matters;
  }

 private:
  static constexpr std::uint16_t misses_per_verdict = 384;
  static constexpr std::uint8_t long_patience = 200;
  static constexpr int fewest_even_groups = 15;

  std::uint8_t probe_ = 0;
  std::uint32_t piled_groups_ = 0;
  std::uint64_t misses_ = 0;
  std::uint64_t piled_misses_ = 0;
};

}  // namespace rafter::runtime
