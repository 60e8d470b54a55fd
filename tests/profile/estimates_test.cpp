// When bytes that were estimated are known, alone and in sums.
#include <gtest/gtest.h>

#include "model/work.h"

namespace rafter {
namespace {

Work estimated(double l1_bytes, Estimate dram) {
  Work work{.bytes = {{Level::l1, l1_bytes}}, .estimates = {{Level::dram, dram}}};
  settle_bytes(work);
  return work;
}

TEST(Estimates, SettleIfTheirErrorIsSmallBesideThemOrBesideL1) {
  EXPECT_EQ(estimated(1000, {800, 80}).bytes.at(Level::dram), 800);
  EXPECT_EQ(estimated(1000, {0, 1}).bytes.at(Level::dram), 0);
  Work work = estimated(1000, {800, 80});
  work.estimates[Level::dram].error = 800;
  settle_bytes(work);
  EXPECT_EQ(work.bytes, (std::map<Level, double>{{Level::l1, 1000}}));
}

TEST(Estimates, OfASmallUnknownPartStayInAKnownSum) {
  const Work small = estimated(100, {10, 90});
  ASSERT_FALSE(small.bytes.contains(Level::dram));
  const Work large = estimated(1000, {800, 10});
  for (auto [sum, part] : {std::pair(small, large), std::pair(large, small)}) {
    sum += part;
    EXPECT_EQ(sum.estimates.at(Level::dram), (Estimate{810, 100}));
    EXPECT_EQ(sum.bytes.at(Level::dram), 810);
  }
}

TEST(Estimates, OfALargeUnknownPartMakeTheSumUnknown) {
  Work sum = estimated(100, {80, 1});
  sum += estimated(1000, {100, 900});
  EXPECT_EQ(sum.bytes, (std::map<Level, double>{{Level::l1, 1100}}));
}

TEST(Estimates, TakeInBytesThatHaveNoError) {
  const Work exact{.doubtful_seconds = 1, .bytes = {{Level::l1, 100}, {Level::dram, 50}}};
  Work rough = estimated(1000, {800, 80});
  rough.doubtful_seconds = 2;
  for (auto [sum, part] : {std::pair<Work, Work>(exact, rough), {rough, exact}}) {
    sum += part;
    EXPECT_EQ(sum.estimates.at(Level::dram), (Estimate{850, 80}));
    EXPECT_EQ(sum.bytes.at(Level::dram), 850);
    EXPECT_EQ(sum.doubtful_seconds, 3);
  }
}

}  // namespace
}  // namespace rafter
