#include <gtest/gtest.h>

#include "machine/memory_limit.h"
#include "support/command.h"

namespace rafter::test {
namespace {

TEST(SpareMemory, IsWhatTheTightestGroupHasLeftBesideCachedFiles) {
  const TemporaryFolder root;
  std::filesystem::create_directories(root / "proc/self");
  std::filesystem::create_directories(root / "sys/fs/cgroup/job/step");
  write_file(root / "proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 100 kB\n");
  write_file(root / "proc/self/cgroup", "0::/job/step\n");
  write_file(root / "sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(machine::spare_memory_bytes(root.path()), 102'400);
  write_file(root / "sys/fs/cgroup/job/memory.max", "9000\n");
  write_file(root / "sys/fs/cgroup/job/memory.stat", "anon 5000\nfile 3900\nshmem 1000\n");
  EXPECT_EQ(machine::spare_memory_bytes(root.path()), 3000);
  EXPECT_EQ(machine::memory_limit_bytes(root.path()), 9000);
}

}  // namespace
}  // namespace rafter::test
