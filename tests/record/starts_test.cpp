// The less usual ways in which a program starts another, or learns its own name.
#include <gmock/gmock.h>

#include "support/recording.h"

namespace rafter::test {
namespace {

TEST(Starts, ByDescriptorCarryTheSampler) {
  for (const char* way : {"fexecve", "execveat", "pidfd_spawn"}) {
    const Recording recording({program("starts"), way}, {"--pass", "time", "--sampler", "timer"});
    EXPECT_THAT(recording.outcome().out, testing::StartsWith("sampled\n")) << way;
  }
}

TEST(Starts, LeaveTheProgramItsOwnAuxiliaryVector) {
  const std::string native = run({program("starts"), "confined"}).out;
  if (native == "alone\n") GTEST_SKIP() << "this kernel has no PR_GET_AUXV";
  EXPECT_EQ(native, "alone\n" + program("starts") + "\n");
  EXPECT_EQ(Recording({program("starts"), "confined"}).outcome().out, native);
}

}  // namespace
}  // namespace rafter::test
