// The slices of a GPU's streams, from launches whose times are known.
#include <gtest/gtest.h>

#include "attribute/stream_slices.h"

namespace rafter::test {
namespace {

// Two streams, on which a kernel of 1 s and one of 3 s take turns, 500 times each.
std::vector<Kernel> sliced_into(std::size_t most_slices) {
  collect::GpuDevice device{.first = 100, .last = 2100};
  for (const int stream : {7, 8}) {
    for (int turn = 0; turn < 500; ++turn) {
      const double start = 100 + 4 * turn;
      device.kernels["a"].slices.push_back({1, stream, start, start + 1, 1, 1});
      device.kernels["b"].slices.push_back({1, stream, start + 1, start + 4, 1, 3});
    }
  }
  std::vector<Kernel> rows(2);
  attribute::add_stream_slices(device, 100, rows, most_slices);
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
