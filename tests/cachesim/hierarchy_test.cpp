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
      moved += caches.access(line, seed >> 30 == 0).moved[0];
      reference.access(line, seed >> 30 == 0);
    }
    RC_ASSERT(moved == reference.moved_after_flush());
  }));
}

TEST(Hierarchy, ChargesAWriteBackOnceAtEachLevel) {
  std::vector<Set> sets(3);
  const Hierarchy caches({Level(&sets[0], 1, 1), Level(&sets[1], 1, 4), Level(&sets[2], 1, 8)}, 1);
  EXPECT_EQ(caches.access(1, true).moved, (Moved{2, 2, 2}));
  EXPECT_EQ(caches.access(1, true).moved, (Moved{0, 0, 0}));
  EXPECT_EQ(caches.access(2, false).moved, (Moved{1, 1, 1}));
  EXPECT_EQ(caches.access(1, true).moved, (Moved{2, 0, 0}));
}

// A first level of one line, a second of two and a third of four.
struct Small {
  explicit Small(bool holds_victims) {
    for (std::size_t core = 0; core < cores.size(); ++core) {
      cores[core] = Hierarchy(
          {Level(&sets[2 * core], 1, 1), Level(&sets[2 * core + 1], 1, 2), Level(&sets[4], 1, 4)},
          1, holds_victims ? Level(&sets[5], 1, 8) : Level());
    }
  }

  // From memory, in the last of several walks over so many lines.
  std::uint32_t fetched_again(std::uint64_t lines) const {
    std::uint32_t fetched = 0;
    for (std::uint64_t step = 0; step < 3 * lines; ++step) {
      const std::uint32_t moved = cores[0].access(step % lines, false).moved[2];
      fetched += step >= 2 * lines ? moved : 0;
    }
    return fetched;
  }

  std::array<Set, 6> sets{};
  std::array<Hierarchy, 2> cores;
};

TEST(Hierarchy, HoldsAsMuchAsBothLevelsIfTheLastTakesVictims) {
  EXPECT_EQ(Small(false).fetched_again(4), 0);
  EXPECT_EQ(Small(false).fetched_again(6), 6);
  EXPECT_EQ(Small(true).fetched_again(6), 0);
  EXPECT_EQ(Small(true).fetched_again(7), 7);
}

TEST(Hierarchy, TakesALineFromAnotherCoreAndNotFromMemory) {
  const Small caches(true);
  EXPECT_EQ(caches.cores[0].access(1, false).moved, (Moved{1, 1, 1}));
  EXPECT_EQ(caches.cores[1].access(1, false).moved, (Moved{1, 1, 0}));
}

TEST(Hierarchy, FetchesAFlushedLineAgain) {
  for (const bool holds_victims : {false, true}) {
    const Small caches(holds_victims);
    const Hierarchy& core = caches.cores[0];
    core.access(1, true);
    EXPECT_FALSE(core.flush(1, true));
    EXPECT_EQ(core.access(1, true).moved, (Moved{1, 1, 1})) << "written back, and still there";
    EXPECT_TRUE(core.flush(1, false));
    EXPECT_EQ(core.access(1, false).moved, (Moved{1, 1, 1}));
  }
}

TEST(Hierarchy, GuessesOnlyUntilASetHasFilledAgain) {
  for (const bool holds_victims : {false, true}) {
    Small caches(holds_victims);
    Hierarchy& core = caches.cores[0];
    EXPECT_FALSE(core.access(100, false).guessed_at_l3) << "it is known to start empty";
    core.enter(1, false);
    std::vector<int> guesses(2);
    for (std::uint64_t line = 0; line < 20; ++line) {
      const Outcome outcome = core.access(line, false);
      guesses[0] += outcome.guessed_at_l2 ? 1 : 0;
      guesses[1] += outcome.guessed_at_l3 ? 1 : 0;
    }
    // Victims reach L3 only once L2 is full.
    EXPECT_EQ(guesses, (std::vector{2, holds_victims ? 5 : 4}));
  }
}

}  // namespace
}  // namespace rafter::cachesim
