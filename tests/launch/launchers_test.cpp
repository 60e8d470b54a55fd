// What launchers tell their ranks, and how the ranks' readings of a node add up.
#include <gtest/gtest.h>

#include "attribute/join/ranks.h"
#include "launch/placement.h"

namespace rafter {
namespace {

using Variables = std::vector<std::string>;

TEST(Launchers, EachNameTheRankAndItsNeighbours) {
  for (const Variables& variables :
       {Variables{"PALS_RANKID=5", "PALS_LOCAL_SIZE=4", "PALS_APID=a"},
        {"PMIX_RANK=5", "PALS_LOCAL_SIZE=4", "SLURM_JOB_ID=1", "SLURM_NTASKS=2"},
        {"MV2_COMM_WORLD_RANK=5", "MV2_COMM_WORLD_SIZE=8", "MV2_COMM_WORLD_LOCAL_SIZE=4"},
        {"JSM_NAMESPACE_RANK=5", "JSM_NAMESPACE_SIZE=8", "JSM_NAMESPACE_LOCAL_SIZE=4"},
        {"FLUX_TASK_RANK=5", "FLUX_JOB_SIZE=8", "FLUX_JOB_NNODES=2", "SLURM_PROCID=1"}}) {
    const launch::Placement placement =
        launch::placement_in(variables).value_or(launch::Placement());
    EXPECT_EQ(placement.rank, 5) << variables[0];
    EXPECT_EQ(placement.neighbours, 4) << variables[0];
    EXPECT_EQ(placement.size.value_or(8), 8) << variables[0];
  }
}

TEST(Launchers, MakeNoRankOfAnInteractiveShell) {
  Variables shell{"SLURM_JOB_ID=9",         "SLURM_STEP_ID=0", "SLURM_PROCID=0",
                  "SLURM_STEP_NUM_TASKS=4", "PMIX_RANK=0",     "SLURM_PTY_PORT=40001"};
  EXPECT_FALSE(launch::placement_in(shell, true));
  // A task of a step that the shell has started, and a rank of its mpirun.
  EXPECT_TRUE(launch::placement_in(shell, false));
  shell.insert(shell.end(), {"OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_LOCAL_SIZE=2"});
  EXPECT_TRUE(launch::placement_in(shell, true));
}

// Each rank has a host, and the lines that it read of that host's memory: 0 if it could not.
Profile sum_of_ranks(const std::vector<std::pair<std::string, double>>& ranks) {
  attribute::RankSum sum;
  for (int number = 0; const auto& [host, lines] : ranks) {
    Profile part{.devices = {{"CPU"}}, .total = {.seconds = 1, .bytes = {{Level::l2, 10}}}};
    part.job.ranks = {{number++, host}};
    part.evidence = {{{"bytes.L2"}}, {{"l1d.replacement", 5}}};
    if (lines > 0) {
      part.total.bytes[Level::dram] = 64 * lines;
      part.total.joules = lines / 10;
      part.evidence.counters["cas_count.wr"] = lines;
      for (const char* figure : {"bytes.DRAM", "joules"})
        part.evidence.origins.push_back({.figure = figure, .socket_wide = true});
    }
    sum.add(part);
  }
  return sum.finish();
}

TEST(Sockets, CountOnceForEachNode) {
  Profile job = sum_of_ranks({{"a", 990}, {"b", 500}, {"a", 1000}, {"b", 490}, {"a", 0}});
  EXPECT_EQ(job.total.bytes[Level::dram], 64 * 1500);
  EXPECT_EQ(job.total.joules, 150);
  EXPECT_EQ(job.evidence.counters["cas_count.wr"], 1500);
  EXPECT_EQ(job.total.bytes[Level::l2], 50);
  EXPECT_EQ(job.evidence.counters["l1d.replacement"], 25);
}

TEST(Sockets, AreUnknownIfANodeWasNotRead) {
  const Profile job = sum_of_ranks({{"a", 990}, {"b", 0}});
  EXPECT_FALSE(job.total.bytes.contains(Level::dram));
  EXPECT_FALSE(job.total.joules);
}

}  // namespace
}  // namespace rafter
