// Which rank a process is taken for while it forks and runs other programs.
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>

#include "collect/places/ranks.h"

namespace rafter::test {
namespace {

TEST(Roles, OfALaunchersChildChangeOnlyWithItsExec) {
  // It prints its process id, and lives until the pipe is closed.
  const std::unique_ptr<FILE, int (*)(FILE*)> rank(
      // NOLINTNEXTLINE(bugprone-command-processor): the shell stands for the launcher's child
      popen("PMI_RANK=1 sh -c 'echo $$; exec yes' 2>/dev/null", "r"), pclose);
  std::array<char, 32> line{};
  ASSERT_NE(std::fgets(line.data(), line.size(), rank.get()), nullptr);
  const int child = std::stoi(line.data());
  ASSERT_EQ(std::fgetc(rank.get()), 'y');

  collect::Ranks ranks("mpirun", std::nullopt, std::nullopt);
  ranks.note_fork(getpid(), child);
  EXPECT_EQ(ranks.of_process(child), std::nullopt);
  ranks.forget(child);
  EXPECT_EQ(ranks.of_process(child), 1);
}

}  // namespace
}  // namespace rafter::test
