// Traces as translated code writes them, through the cache model.
#include "runtime/translator/traffic/replay.h"

#include <gtest/gtest.h>

#include <vector>

#include "runtime/translator/traffic/access.h"

namespace rafter::runtime {

// What the translator would give it.
void* pages::allocate(std::size_t size) { return std::calloc(size, 1); }
void errands::give_up(wire::Refusal, std::string_view) { FAIL() << "the table is full"; }

namespace {

using Kind = Access::Kind;
using Entries = std::vector<std::uint64_t>;
using Moved = std::array<std::uint64_t, 3>;

constexpr std::uint64_t base = 0x7000'0000;
constexpr std::uint64_t lines = 32 * 1024;  // four times L3

class Replay : public testing::TestWithParam<Coverage> {
 protected:
  Replay() {
    using cachesim::Level;
    state_.caches = {
        {Level(sets_.data(), 64, 2), Level(&sets_[64], 256, 4), Level(&sets_[320], 1024, 8)},
        1,
        Level()};
    state_.counters = counters_.data();
  }

  // Returns the run's header.
  static std::uint64_t describe(std::vector<Access> run, std::uint16_t prologue = 0) {
    const auto period = static_cast<std::uint16_t>(run.size() - prologue);
    run[0].prologue = prologue;
    run[0].period = period;
    run[0].inverse_period = ((std::uint64_t{1} << 31) + period - 1) / period;
    const std::uint64_t first = accesses.size();
    for (const Access& access : run) accesses.add(access);
    return ~first;
  }

  void play(const Entries& entries) {
    alignas(64) std::array<std::uint64_t, buffer_bytes / 8> buffer{};
    std::ranges::copy(entries, buffer.begin());
    replay({buffer.data(), entries.size()}, GetParam(), state_);
  }

  // One access in each line, from the first on.
  void sweep(std::uint64_t header, std::uint64_t count) {
    for (std::uint64_t line = 0; line < count; line += 64) {
      Entries entries{header};
      for (std::uint64_t each = line; each < line + 64; ++each) entries.push_back(base + 64 * each);
      play(entries);
    }
  }

  Moved moved() const { return {counters_[0], counters_[1], counters_[2]}; }

 private:
  std::vector<cachesim::Set> sets_{64 + 256 + 1024};
  std::array<std::uint64_t, wire::counters_per_access> counters_{};
  ReplayState state_;
};

TEST_P(Replay, MovesEachLineOfAStreamOnceAtEveryLevel) {
  sweep(describe({{.kind = Kind::plain, .size = 8}}), lines);
  EXPECT_EQ(moved(), (Moved{lines, lines, lines}));
}

TEST_P(Replay, CountsTheWriteBackOfAStore) {
  sweep(describe({{.kind = Kind::plain, .writes = true, .size = 8}}), lines);
  EXPECT_EQ(moved(), (Moved{2 * lines, 2 * lines, 2 * lines}));
}

TEST_P(Replay, FetchesWhatFitsInL2OnlyOnceFromBeyondIt) {
  const std::uint64_t header = describe({{.kind = Kind::plain, .size = 8}});
  for (int round = 0; round < 10; ++round) sweep(header, 512);
  EXPECT_EQ(moved(), (Moved{5120, 512, 512}));
}

TEST_P(Replay, TakesAnAccessAcrossTwoLinesForTwo) {
  Entries entries{describe({{.kind = Kind::plain, .size = 8}})};
  for (std::uint64_t pair = 0; pair < 32; ++pair) entries.push_back(base + 128 * pair + 60);
  play(entries);
  EXPECT_EQ(moved(), (Moved{64, 64, 64}));
}

TEST_P(Replay, UnfoldsAString) {
  play({describe({{}, {}, {.kind = Kind::string, .size = 8}}), 8 * lines, base, sampled_address});
  EXPECT_EQ(moved(), (Moved{lines, lines, lines}));
}

TEST_P(Replay, UnfoldsTheStreamsOfALoopFromItsTrips) {
  Entries entries{
      describe({{.size = 8, .stride = 128, .trips_per_turn = 4}, {.kind = Kind::loop}, {}}, 2),
      base, sampled_address};
  entries.resize(entries.size() + 1024);
  play(entries);
  EXPECT_EQ(moved(), (Moved{1024, 1024, 1024}));
}

INSTANTIATE_TEST_SUITE_P(Sets, Replay, testing::Values(Coverage::exact, Coverage::sampled),
                         [](const auto& each) { return each.index == 0 ? "all" : "sampled"; });

}  // namespace
}  // namespace rafter::runtime
