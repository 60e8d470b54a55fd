// The join of two passes, on profiles that are made up.
#include <gtest/gtest.h>

#include "attribute/join/passes.h"

namespace rafter::attribute {
namespace {

Profile pass_of(PassKind kind, Kernel kernel) {
  kernel.id = 1;
  return {.run = {.exit_status = 0, .passes = {{kind, 1}}},
          .devices = {{"CPU"}, {"GPU", DeviceKind::gpu}},
          .total = kernel.device == 0 ? kernel.self : Work(),
          .kernels = {kernel}};
}

Profile one_second() {
  const Work time{.seconds = 1, .thread_seconds = 1, .system_seconds = 0, .samples = 1000};
  Profile profile = pass_of(PassKind::time, {.name = "sweep", .self = time});
  profile.pieces = {{.kernel = 1, .first = 20, .last = 20, .time = time}};
  return profile;
}

Profile counted(double loads, double seconds) {
  Kernel kernel{.name = "sweep", .self = {.instructions = 3 * loads, .loads = loads}};
  kernel.evidence.counters[traffic_seconds] = seconds;
  Profile profile = pass_of(PassKind::traffic, kernel);
  profile.pieces = {{.kernel = 1, .first = 10, .last = 30}};
  return profile;
}

std::string verdict_on(const Profile& joined) {
  EXPECT_EQ(joined.kernels.at(0).joinable, joined.warnings.empty());
  return joined.warnings.empty() ? "agree" : joined.warnings.front().id;
}

TEST(Join, GivesOneRowTheTimesAndTheCounts) {
  const Profile joined = join_passes(one_second(), counted(1e9, 4));
  ASSERT_EQ(joined.kernels.size(), 1);
  EXPECT_EQ(joined.kernels[0].self.seconds, 1);
  EXPECT_EQ(joined.kernels[0].self.loads, 1e9);
  EXPECT_TRUE(joined.kernels[0].evidence.counters.empty());
  EXPECT_EQ(verdict_on(joined), "agree");
}

TEST(Join, DoubtsWorkThatTracingDidNotSlow) {
  EXPECT_EQ(verdict_on(join_passes(one_second(), counted(1e9, 1))), "may-time-itself");
  EXPECT_EQ(verdict_on(join_passes(one_second(), counted(1e7, 1))), "agree");
  Profile clockless = counted(1e9, 1);
  clockless.job.may_read_clock = false;
  EXPECT_EQ(verdict_on(join_passes(one_second(), clockless)), "agree");
}

TEST(Join, LetsAThirdPassDecide) {
  EXPECT_EQ(verdict_on(join_passes(one_second(), counted(1e9, 1), [] { return counted(1e9, 0); })),
            "agree");
  EXPECT_EQ(verdict_on(join_passes(one_second(), counted(1e7, 1), [] { return counted(2e7, 0); })),
            "passes-disagree");
}

TEST(Join, ScalesEachLaunchShapeByItsOwnCount) {
  const auto flops = [](double count) { return Work{.flops = {{{Precision::fp32, count}}}}; };
  Kernel timed{
      .kind = KernelKind::gpu, .name = "blur", .device = 1, .calls = 110, .self = {.seconds = 3}};
  Kernel measured = timed;
  timed.launches = {{"1x1x1", "32x1x1", 100, 1}, {"64x1x1", "32x1x1", 10, 2}};
  measured.launches = {{"1x1x1", "32x1x1", 2, 0.1, 0, flops(2)},
                       {"64x1x1", "32x1x1", 2, 0.5, 0, flops(128)}};
  const Profile joined =
      join_passes(pass_of(PassKind::count, timed), pass_of(PassKind::gpu, measured));
  EXPECT_EQ(joined.kernels.at(0).self.flops->at(Precision::fp32), 100 + 640);
  EXPECT_EQ(joined.kernels.at(0).self.seconds, 3);
  EXPECT_EQ(joined.kernels.at(0).calls, 110);
  EXPECT_EQ(verdict_on(joined), "agree");
}

}  // namespace
}  // namespace rafter::attribute
