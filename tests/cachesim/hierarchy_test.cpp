#include "cachesim/hierarchy.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <list>
#include <vector>

namespace rafter::cachesim {
namespace {

// The plain way: a list for each set, and a write-back counted when a dirty line leaves.
struct Reference {
  struct Line {
    std::uint64_t number;
    bool dirty;
  };

  void access(std::uint64_t number, bool write) {
    std::list<Line>& set = sets[number % sets.size()];
    const auto found = std::ranges::find(set, number, &Line::number);
    set.push_front({number, write || (found != set.end() && found->dirty)});
    if (found != set.end()) {
      set.erase(found);
      return;
    }
    ++moved;
    if (set.size() <= ways) return;
    moved += set.back().dirty ? 1 : 0;
    set.pop_back();
  }

  std::uint64_t moved_after_flush() const {
    std::uint64_t all = moved;
    for (const std::list<Line>& set : sets) all += std::ranges::count(set, true, &Line::dirty);
    return all;
  }

  std::vector<std::list<Line>> sets;
  std::size_t ways;
  std::uint64_t moved = 0;
};

TEST(Hierarchy, MovesWhatAListOfLinesWould) {
  EXPECT_TRUE(rc::check([](unsigned seed) {
    const std::uint32_t count = 1 + seed % 5;
    const std::uint32_t ways = 1 + seed / 5 % most_ways;
    std::vector<Set> sets(count);
    const Hierarchy caches({Level(sets.data(), count, ways)}, seed);
    Reference reference{std::vector<std::list<Reference::Line>>(count), ways};
    std::uint64_t moved = 0;
    for (int step = 0; step < 2000; ++step) {
      seed = seed * 1664525 + 1013904223;
      const std::uint64_t line = (seed >> 8) % (2 * count * ways);
      moved += caches.access(line, seed >> 30 == 0)[0];
      reference.access(line, seed >> 30 == 0);
    }
    RC_ASSERT(moved == reference.moved_after_flush());
  }));
}

TEST(Hierarchy, ChargesAWriteBackOnceAtEachLevel) {
  std::vector<Set> sets(3);
  const Hierarchy caches({Level(&sets[0], 1, 1), Level(&sets[1], 1, 4), Level(&sets[2], 1, 8)}, 1);
  EXPECT_EQ(caches.access(1, true), (Moved{2, 2, 2}));
  EXPECT_EQ(caches.access(1, true), (Moved{0, 0, 0}));
  EXPECT_EQ(caches.access(2, false), (Moved{1, 1, 1}));
  EXPECT_EQ(caches.access(1, true), (Moved{2, 0, 0}));
}

}  // namespace
}  // namespace rafter::cachesim
