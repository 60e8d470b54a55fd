// Notices when the sampled sets cannot stand for the others, and every set must be simulated.
//
// A stride of 512 bytes or a multiple keeps an access in a few sets. If it moves on to the others
// in time, as a walk down one column after another does, sampling is still fair. If it does not,
// it piles up. Records of such a size can also reach all sets, but some more often than others.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace rafter::runtime {

// Address bits 8 to 11 choose a group of four sets of L1, and of every set below them. One group is
// simulated. It is not the first or last, where aligned data and its padding lie.
inline constexpr unsigned set_groups = 16;
inline constexpr unsigned sampled_group = 6;
inline constexpr std::uint32_t sampled_address = sampled_group << 8;

constexpr unsigned group_of(std::uint64_t line) { return (line >> 2) % set_groups; }

// The sampled group's share of recent misses.
class Share {
 public:
  void note(bool is_sampled, std::uint32_t horizon) {
    sampled_ += is_sampled ? 1 : 0;
    if (++all_ < horizon) return;
    all_ /= 2;
    sampled_ /= 2;
  }

  // Too few misses to tell a third too many from chance.
  bool is_young() const { return all_ < 2500; }

  // By more than 3%, and by so many standard deviations of what chance would give.
  bool is_unfair(std::int64_t deviations) const {
    const std::int64_t excess = std::int64_t{set_groups} * sampled_ - all_;
    return excess * excess > std::max(deviations * deviations * (set_groups - 1) * all_,
                                      std::int64_t{all_} * all_ / 1024);
  }

 private:
  std::uint32_t all_ = 0;
  std::uint32_t sampled_ = 0;
};

// What probes have seen of one access. Threads share it without a lock.
struct MissHistory {
  bool piles_up = false;
  bool is_uneven = false;
  std::uint8_t patience = 0;  // probes to sit through before a verdict, once one has proved wrong
  std::uint8_t probes = 0;
  std::uint8_t last_probe = 0;
  std::uint16_t groups = 0;
  std::uint16_t misses = 0;
  Share share;

  bool needs_all_sets() const { return piles_up || is_uneven; }
};

class PileUpDetector {
 public:
  enum class Verdict { fair, suspect, unfair };

  void note_miss(MissHistory& history, std::uint64_t line) {
    ++misses_;
    note_share(history, group_of(line) == sampled_group);
    const auto group = static_cast<std::uint16_t>(1U << group_of(line));
    history.groups |= group;
    if (history.groups == UINT16_MAX) {
      if (history.piles_up) history.patience = long_patience;
      history.piles_up = false;
      history.probes = history.last_probe = history.groups = history.misses = 0;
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

  // Ends a probe in which `lines` were touched. Accesses that are unfair each by itself, as those
  // of an unrolled loop are, can be fair together.
  Verdict end_probe(std::uint64_t lines) {
    const bool piled = 4 * piled_misses_ > misses_ && 10 * piled_misses_ > lines &&
                       std::popcount(piled_groups_) < fewest_even_groups;
    const bool misses_matter = 64 * misses_ > lines;
    const bool uneven = misses_matter && 4 * uneven_misses_ > misses_ && of_uneven_.is_unfair(3);
    const bool is_new = 2 * young_misses_ > misses_;
    ++probe_;
    misses_ = young_misses_ = piled_misses_ = uneven_misses_ = piled_groups_ = 0;
    if (piled || uneven) return Verdict::unfair;
    return misses_matter && (is_new || of_all_.is_unfair(2)) ? Verdict::suspect : Verdict::fair;
  }

 private:
  static constexpr std::uint16_t misses_per_verdict = 384;
  static constexpr std::uint8_t long_patience = 200;
  static constexpr int fewest_even_groups = 15;

  void note_share(MissHistory& history, bool is_sampled) {
    history.share.note(is_sampled, 1U << 20);
    of_all_.note(is_sampled, 1U << 17);
    if (history.share.is_young()) ++young_misses_;
    history.is_uneven = history.share.is_unfair(history.is_uneven ? 2 : 4);
    if (!history.is_uneven) return;
    ++uneven_misses_;
    of_uneven_.note(is_sampled, 1U << 17);
  }

  std::uint8_t probe_ = 0;
  std::uint32_t piled_groups_ = 0;
  std::uint64_t misses_ = 0;
  std::uint64_t young_misses_ = 0;
  std::uint64_t piled_misses_ = 0;
  std::uint64_t uneven_misses_ = 0;
  Share of_all_;
  Share of_uneven_;
};

}  // namespace rafter::runtime
