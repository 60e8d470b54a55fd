// From bursts to whole runs, and the caches that they are simulated in.
#include <gtest/gtest.h>

#include "collect/bursts/counting_time.h"
#include "collect/bursts/estimate.h"
#include "collect/counting/geometry.h"
#include "coresim/simulator.h"
#include "support/command.h"

namespace rafter::collect {
namespace {

// Bursts of 100,000 uses each, which moved so many lines a use at L2.
Traced seen_in_bursts(const std::vector<float>& ratios) {
  constexpr float uses = 100'000;
  Traced traced;
  wire::Evidence::Sums& sums = traced.sums[0];
  for (const float ratio : ratios) {
    const float lines = ratio * uses;
    traced.uses = traced.covered_uses += uses;
    traced.lines[0] = traced.covered_lines[0] += lines;
    sums = {sums.x + uses, sums.y + lines, sums.xx + uses * uses, sums.xy + uses * lines,
            sums.yy + lines * lines};
  }
  return traced;
}

TEST(Bursts, StandForTheUsesBetweenThem) {
  const Estimate lines = estimate_lines(seen_in_bursts(std::vector(10, 0.5F)), 1e8)[0];
  EXPECT_DOUBLE_EQ(lines.bytes, 5e7);
  EXPECT_LT(lines.error, 0.02 * lines.bytes);
}

TEST(Bursts, ThatDisagreeOrAreFewGiveALargerError) {
  const Estimate uneven = estimate_lines(seen_in_bursts({0.1, 0.9, 0.1, 0.9}), 1e8)[0];
  EXPECT_NEAR(uneven.bytes, 5e7, 100);
  EXPECT_GT(uneven.error, 0.5 * uneven.bytes);
  EXPECT_GT(estimate_lines(seen_in_bursts({0.5}), 1e8)[0].error, 0.25 * 5e7);
}

TEST(Bursts, LeaveTheColdStartToStandForItself) {
  Traced traced = seen_in_bursts(std::vector(10, 0.0F));
  traced.uses += 1000;
  traced.lines[0] += 1000;
  EXPECT_EQ(estimate_lines(traced, 1e8)[0].bytes, 1000);
}

TEST(CountingTime, IsTakenOutOnlyAsFarAsCountingCanExplainIt) {
  symbols::Catalog catalog;
  CallPaths paths(catalog, std::nullopt);
  const symbols::CodeAddress branchy{{}, 1};
  const symbols::CodeAddress waiting{{}, 2};
  TimeFacts times;
  times.by_address[branchy] =
      times.by_address[waiting] = {.seconds = 1, .thread_seconds = 1, .doubtful_seconds = 0.4};
  CountFacts counts;
  counts.by_address[branchy].executions = 1'000'000'000;
  counts.by_address[waiting].executions = 10'000'000;
  const TimeFacts sampled = times;
  take_out_counting({}, counts, catalog, times, paths);
  EXPECT_DOUBLE_EQ(times.by_address[branchy].seconds, 0.6);
  EXPECT_DOUBLE_EQ(times.by_address[branchy].doubtful_seconds, 0.2);
  EXPECT_DOUBLE_EQ(times.by_address[waiting].seconds, 0.975);

  coresim::Finding finding;
  finding.modelled.thread_seconds.fill(1.9e-9);
  counts.by_address[branchy].finding = &finding;
  take_out_counting({}, counts, catalog, times = sampled, paths);
  EXPECT_NEAR(times.by_address[branchy].seconds + times.by_address[waiting].seconds, 1.9, 1e-9);
}

TEST(Geometry, HasOneL3ForEachGroupOfCpusThatShareOne) {
  const test::TemporaryFolder cpus;
  for (int cpu = 0; cpu < 4; ++cpu) {
    const auto folder = cpus.path() / ("cpu" + std::to_string(cpu)) / "cache/index3";
    std::filesystem::create_directories(folder);
    test::write_file(folder / "shared_cpu_list", cpu % 2 == 0 ? "0,2\n" : "1,3\n");
  }
  std::vector<Cache> caches;
  override_caches(caches, "L1=32K:8,L2=1M:16,L3=8M:16:victim");
  wire::Settings settings;
  shape_caches(caches, settings, cpus.path());
  EXPECT_EQ(settings.last_levels, 2);
  EXPECT_EQ(settings.last_level_of_cpu[0], settings.last_level_of_cpu[2]);
  EXPECT_NE(settings.last_level_of_cpu[0], settings.last_level_of_cpu[1]);
  EXPECT_NE(settings.directory.sets, 0);
}

}  // namespace
}  // namespace rafter::collect
