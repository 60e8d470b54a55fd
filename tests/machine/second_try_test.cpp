// When the roofs of a busy machine are measured again.
#include "machine/second_try.h"

#include <gtest/gtest.h>

#include "support/command.h"

namespace rafter::machine {
namespace {

Profile roofs(double value, bool disturbed) {
  Profile profile{.devices = {{.roofs = {{.name = "DRAM", .value = value}}}}};
  if (disturbed) profile.warnings = {{noisy_machine, ""}};
  return profile;
}

class SecondTry : public testing::Test {
 protected:
  // The roof that comes of it, or 0 if nothing was measured.
  double outcome(const Profile& cached, bool quiet, const Profile& measured) const {
    const auto again = second_try(cached, tries_, [&] { return quiet; }, [&] { return measured; });
    return again ? again->devices[0].roofs[0].value : 0;
  }

  void let_pass(int hours) const {
    std::filesystem::last_write_time(
        tries_, std::filesystem::last_write_time(tries_) - std::chrono::hours(hours));
  }

  test::TemporaryFolder folder_;
  std::filesystem::path tries_ = folder_ / "tries";
};

TEST_F(SecondTry, IsMadeForDisturbedRoofsOnAQuietMachine) {
  EXPECT_EQ(outcome(roofs(5, false), true, roofs(9, false)), 0);
  EXPECT_EQ(outcome(roofs(5, true), false, roofs(9, false)), 0);
  EXPECT_EQ(outcome(roofs(5, true), true, roofs(9, false)), 9);
  EXPECT_FALSE(std::filesystem::exists(tries_));
}

TEST_F(SecondTry, ThatFailsKeepsTheBestAndWaitsEverLonger) {
  EXPECT_EQ(outcome(roofs(5, true), true, roofs(3, true)), 5);
  EXPECT_EQ(outcome(roofs(5, true), true, roofs(7, true)), 0);
  let_pass(2);
  EXPECT_EQ(outcome(roofs(5, true), true, roofs(7, true)), 7);
  let_pass(2);
  EXPECT_EQ(outcome(roofs(7, true), true, roofs(9, false)), 0);
  let_pass(3);
  EXPECT_EQ(outcome(roofs(7, true), true, roofs(9, false)), 9);
}

TEST_F(SecondTry, IsNotMadeWhereItCannotBeNoted) {
  tries_ = folder_ / "absent/tries";
  EXPECT_EQ(outcome(roofs(5, true), true, roofs(9, false)), 0);
}

}  // namespace
}  // namespace rafter::machine
