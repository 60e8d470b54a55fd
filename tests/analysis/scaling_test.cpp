// The fit of sizes, and the significance of resources, on data whose truth is known.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "analysis/scaling/fit.h"
#include "support/command.h"

namespace rafter::test {
namespace {

using analysis::Estimate;
using analysis::SizeModel;
using nlohmann::json;

std::vector<std::pair<double, double>> noisy(const SizeModel& model, unsigned seed,
                                             double largest) {
  std::mt19937 random(seed);
  std::vector<std::pair<double, double>> points;
  for (int step = 0; 1e4 * std::exp2(step / 3.0) < largest; ++step) {
    const double bytes = 1e4 * std::exp2(step / 3.0);
    points.emplace_back(bytes,
                        model.seconds(bytes) * std::normal_distribution<double>(1, 0.05)(random));
  }
  return points;
}

TEST(Fit, RecoversItsParametersAndItsIntervalsCoverThem) {
  const SizeModel truth{3e-6, {3e12, 1e12}, {4e7}};
  int covered = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    const analysis::SizeFit fit = analysis::fit_sizes(noisy(truth, seed, 4e9));
    ASSERT_TRUE(fit.dram_bandwidth && fit.launch_seconds && fit.capacities.size() == 1) << seed;
    for (const auto& [estimate, right, error] :
         {std::tuple<Estimate, double, double>(*fit.launch_seconds, 3e-6, 0.05),
          {*fit.dram_bandwidth, 1e12, 0.05},
          {fit.capacities[0], 4e7, 0.2}}) {
      EXPECT_NEAR(estimate.value / right, 1, error) << seed;
      covered += estimate.low <= right && right <= estimate.high ? 1 : 0;
    }
  }
  EXPECT_GE(covered, 52);
}

TEST(Fit, SeesNoPlateauInACurveThatStillRises) {
  for (unsigned seed = 0; seed < 10; ++seed)
    EXPECT_FALSE(analysis::fit_sizes(noisy({3e-6, {1e12}}, seed, 5e6)).dram_bandwidth) << seed;
}

json imported(const std::string& path) {
  const TemporaryFolder folder;
  EXPECT_EQ(run_rafter({"import", path, "-o", folder / "p"}).status, 0);
  return json::parse(run_rafter({"report", folder / "p", "--format", "json"}).out);
}

const std::string exports = RAFTER_SOURCE_DIR "/../shared/exports";

TEST(Fit, GivesThePublishedSaturationSizes) {
  if (!std::filesystem::exists(exports))
    GTEST_SKIP() << "the public samples are not beside the checkout";
  for (const auto& [name, plateau, size] :
       {std::tuple("v100", 778e9, 2.2e6), {"a100-80", 1722e9, 6.6e6}, {"mi100", 724e9, 2.0e6}}) {
    const json fit = imported(fmt::format("{}/sweeps/{}.csv", exports, name))["saturation"][0];
    EXPECT_NEAR(fit["dram_bandwidth"].get<double>() / plateau, 1, 0.05) << name;
    EXPECT_NEAR(fit["saturation_bytes"].get<double>() / size, 1, 0.3) << name;
    EXPECT_EQ(fit["runs"][0]["regime"], "size-limited");
    EXPECT_EQ(fit["runs"].back()["regime"], "DRAM-bound");
  }
  EXPECT_GT(imported(exports + "/scaling/incflo.csv")["scaling"][0]["resources"][0]["significance"],
            0.1);
}

json scaling_with(int configurations, unsigned seed) {
  std::mt19937 random(seed);
  std::uniform_real_distribution<double> any(0, 1);
  std::string text = "kernel,ranks,counter,value\n";
  for (int ranks = 1; ranks <= configurations; ++ranks) {
    const double loss = ranks == 1 ? 0 : 0.7 * any(random);
    text += fmt::format("solve,{0},seconds,{1}\nsolve,{0},PAPI_TLB_DM,{2}\n", ranks,
                        1 / (ranks * (1 - loss)), 1e6 * (1 + loss + 0.01 * any(random)));
    for (const char* decoy :
         {"BR_MSP", "BR_INS", "L1_DCM", "L2_TCM", "L3_TCM", "RES_STL", "FP_OPS"})
      text += fmt::format("solve,{},PAPI_{},{}\n", ranks, decoy, 1e6 * (1 + any(random)));
  }
  const TemporaryFolder folder;
  write_file(folder / "table", text);
  return imported(folder / "table")["scaling"][0];
}

TEST(Resources, FindAPlantedCauseAmongDecoys) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const json resources = scaling_with(12, seed)["resources"];
    EXPECT_EQ(resources[0]["name"], "TLB");
    EXPECT_GT(resources[0]["significance"].get<double>(),
              3 * resources[1]["significance"].get<double>());
  }
  EXPECT_THAT(scaling_with(3, 0)["why_none"].get<std::string>(), testing::HasSubstr("too few"));
}

}  // namespace
}  // namespace rafter::test
