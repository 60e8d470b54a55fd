// The slices of a GPU's streams, from launches whose times are known.
#include <gtest/gtest.h>

#include "steps/stream_slices.h"

namespace rafter::test {
namespace {

// Two streams, on which a kernel of 1 s and one of 3 s take turns, 500 times each.
std::vector<Kernel> sliced_into(std::size_t most_slices) {
  steps::Trace trace;
  trace.process = 1;
  trace.rows = {{.kernel = 1}, {.kernel = 2}};
  for (const int stream : {7, 8}) {
    for (int turn = 0; turn < 500; ++turn) {
      const double start = 100 + 4 * turn;
      trace.activities.push_back({.start = start, .end = start + 1, .row = 0, .stream = stream});
      trace.activities.push_back(
          {.start = start + 1, .end = start + 4, .row = 1, .stream = stream});
    }
  }
  trace.arrange();
  std::vector<Kernel> rows(2);
  steps::add_stream_slices(trace, 100, most_slices, rows);
  return rows;
}

TEST(Streams, KeepFewLaunchesApart) {
  const std::vector<Kernel> rows = sliced_into(2000);
  ASSERT_EQ(rows[0].slices.size(), 1000);
  ASSERT_EQ(rows[1].slices.size(), 1000);
  EXPECT_EQ(rows[1].slices[1], (StreamSlice{1, 7, 5, 8, 1, 3}));
}

TEST(Streams, JoinManyUnderTheLongestKernelAndLoseNoTime) {
  const std::vector<Kernel> rows = sliced_into(100);
  EXPECT_TRUE(rows[0].slices.empty());
  EXPECT_LE(rows[1].slices.size(), 100);
  EXPECT_GE(rows[1].slices.size(), 40);
  double seconds = 0;
  for (const StreamSlice& slice : rows[1].slices) seconds += slice.busy_seconds;
  EXPECT_EQ(seconds, 4000);
}

}  // namespace
}  // namespace rafter::test
