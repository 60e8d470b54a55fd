// One set-associative cache that replaces the least recently used line. It is all inline, because
// it runs for every sampled access.
#pragma once

#include <bit>
#include <cstdint>

#include "cachesim/set.h"
#ifdef __x86_64__
#include "cachesim/x86/matching.h"
#endif

namespace rafter::cachesim {

class Level {
 public:
  Level() = default;  // holds nothing, so that all traffic passes through it
  // Threads may share `sets` without a lock: a race costs no more than one line's place in its set.
  Level(Set* sets, std::uint32_t count, std::uint32_t ways)
      : sets_(sets), count_(count), ways_(ways) {}

  bool exists() const { return ways_ != 0; }
  // Accesses have gone by unseen, unless this is the epoch that it was in.
  void enter(std::uint16_t epoch) { epoch_ = epoch; }

  struct Found {
    bool present = false;
    bool dirty = false;
    bool guessed = false;       // what came before this epoch decided it
    std::uint32_t evicted = 0;  // the tag that made room, if any
    bool evicted_dirty = false;
  };

  // Whether `touch` would change nothing.
  [[gnu::always_inline]] bool is_newest(std::uint32_t line, std::uint32_t tag, bool writes) const {
    const Set& set = sets_[index_of(line)];
    const unsigned way = set.order & 15;
    return set.tags[way] == tag && (set.dirty >> way & 1) >= (writes ? 1U : 0U);
  }

  // Makes the line the most recently used of its set. Hit or miss, it takes the same branches:
  // a mispredicted one would cost more than all the rest.
  [[gnu::always_inline]] Found touch(std::uint32_t line, std::uint32_t tag, bool writes) const {
    if (ways_ == 0) return {};
    Set& set = set_of(line);
    const std::uint64_t order = set.order ^ ascending;
    const unsigned hits = ways_holding(set, tag);
    const unsigned present = hits != 0 ? 1 : 0;
    const unsigned oldest = order >> (4 * ways_ - 4) & 15;
    const unsigned way = std::countr_zero(hits | (1 - present) << oldest);
    const std::uint64_t moving = up_to(order, way);
    set.order = ((order & ~moving) | (order << 4 & moving) | way) ^ ascending;

    const unsigned was_dirty = set.dirty >> way & 1;
    const Found found{present != 0, (was_dirty & present) != 0,
                      (set.stale & (hits | (present - 1))) != 0, set.tags[way] & (present - 1),
                      was_dirty != 0};
    set.dirty = (set.dirty & ~(1U << way)) | ((was_dirty & present) | (writes ? 1 : 0)) << way;
    set.stale &= ~(1U << way);
    if (present == 0) set.tags[way] = tag;
    return found;
  }

  // Removes the line, whose way is then the next to be filled.
  [[gnu::always_inline]] Found take(std::uint32_t line, std::uint32_t tag) const {
    if (ways_ == 0) return {};
    Set& set = set_of(line);
    const unsigned hits = ways_holding(set, tag);
    if (hits == 0) return {.guessed = set.stale != 0};
    const unsigned way = std::countr_zero(hits);
    const Found found{true, (set.dirty & hits) != 0, (set.stale & hits) != 0};
    const std::uint64_t order = set.order ^ ascending;
    const std::uint64_t last = std::uint64_t{15} << (4 * ways_ - 4);
    const std::uint64_t moving = (last | (last - 1)) & ~(up_to(order, way) >> 4);
    set.order =
        ((order & ~moving) | (order >> 4 & moving & ~last) | (way * ones & last)) ^ ascending;
    set.tags[way] = 0;
    set.dirty &= ~hits;
    set.stale &= ~hits;
    return found;
  }

  void clean(std::uint32_t line, std::uint32_t tag) const {
    if (ways_ != 0) set_of(line).dirty &= ~ways_holding(set_of(line), tag);
  }

 private:
  static constexpr std::uint64_t ones = 0x1111'1111'1111'1111;
  static constexpr std::uint64_t ascending = 0xfedc'ba98'7654'3210;

  [[gnu::always_inline]] std::uint32_t index_of(std::uint32_t line) const {
    return (count_ & (count_ - 1)) == 0 ? line & (count_ - 1) : line % count_;
  }

  [[gnu::always_inline]] Set& set_of(std::uint32_t line) const {
    Set& set = sets_[index_of(line)];
    if (set.epoch != epoch_) {
      set.epoch = epoch_;
      set.stale = (1U << ways_) - 1;
    }
    return set;
  }

  // The bits of the way's place in the order, and of the newer places.
  static std::uint64_t up_to(std::uint64_t order, unsigned way) {
    const std::uint64_t others = order ^ way * ones;
    const std::uint64_t places = (others - ones) & ~others & 8 * ones;
    return places ^ (places - 1);
  }

  unsigned ways_holding(const Set& set, std::uint32_t tag) const {
#ifdef __x86_64__
    return x86::matching(set.tags.data(), ways_, tag);
#else
    unsigned hits = 0;
    for (unsigned way = 0; way < ways_; ++way) hits |= (set.tags[way] == tag ? 1U : 0U) << way;
    return hits;
#endif
  }

  Set* sets_ = nullptr;
  std::uint32_t count_ = 0;
  std::uint32_t ways_ = 0;
  std::uint16_t epoch_ = 0;
};

}  // namespace rafter::cachesim
