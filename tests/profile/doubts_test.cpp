// What reports, gates and merging make of figures that are uncertain or unknown.
#include <gmock/gmock.h>

#include "analysis/comparing/gate.h"
#include "attribute/join/passes.h"
#include "model/names.h"
#include "report/report.h"

#include <nlohmann/json.hpp>

namespace rafter {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// A second of work, whose bytes beyond L1 were estimated from bursts.
Kernel estimated(const std::string& name, double bytes, double error) {
  Work work{.seconds = 1, .thread_seconds = 1, .samples = 1000, .instructions = 1e9};
  work.flops = {{Precision::fp64, 1e9}};
  work.bytes[Level::l1] = 8e9;
  work.method = {Method::sampled, Method::counted, {{Level::l1, Method::counted}}};
  for (const Level level : {Level::l2, Level::l3, Level::dram}) {
    work.estimates[level] = {bytes, error};
    work.method.bytes[level] = Method::simulated;
  }
  settle_bytes(work);
  return {.name = name,
          .self = work,
          .uses = {{.loaded_bytes = 8e9, .moved_bytes = {bytes, bytes, bytes}}}};
}

Profile profile_of(std::vector<Kernel> kernels, const std::string& pass = "count") {
  Profile profile{
      .run = {.command = {"app"}, .exit_status = 0, .passes = {{*from_name<PassKind>(pass), 2}}},
      .devices = {{.name = "CPU",
                   .roofs = {{.name = "FMA", .precision = Precision::fp64, .value = 5e10},
                             {"DRAM", RoofKind::bandwidth, {}, Level::dram, {}, 0, 1, 1e10}}}},
      .objects = {{.name = "field"}}};
  for (Kernel& kernel : kernels) {
    kernel.id = static_cast<int>(profile.kernels.size()) + 1;
    if (kernel.device == 0) profile.total += kernel.self;
    profile.kernels.push_back(std::move(kernel));
  }
  return profile;
}

std::vector<analysis::Breach> breaches(const std::string& rule, const Profile& before,
                                       const Profile& after) {
  const std::vector profiles{before, after};
  return breaches_of({analysis::rule_of(rule)}, analysis::compare(profiles, {}), profiles,
                     {"a", "b"});
}

TEST(Doubts, LeaveALevelUnknownForOneRowInEveryReport) {
  const Profile profile = profile_of({estimated("settled", 8e9, 2e9), estimated("open", 0, 3e9)});
  const json kernels = json::parse(report::json(profile, false))["kernels"];
  EXPECT_EQ(kernels[0]["bound"], "DRAM");
  EXPECT_EQ(kernels[0]["bytes_error"]["DRAM"], 0.25);
  EXPECT_EQ(kernels[0]["objects"][0]["bytes"]["DRAM"], 8e9);
  EXPECT_EQ(kernels[1]["flops_per_second"], 1e9);
  for (const json& unknown :
       {kernels[1]["bound"], kernels[1]["headroom"], kernels[1]["bytes"]["DRAM"],
        kernels[1]["objects"][0]["bytes"]["DRAM"]})
    EXPECT_EQ(unknown, json());
  EXPECT_THAT(
      report::summary(profile, {}),
      testing::AllOf(HasSubstr("settled: L2 ±25%"), HasSubstr("open: L2 unknown"),
                     HasSubstr("Native times estimated"), HasSubstr("simulated in bursts")));
  EXPECT_THAT(report::view_text(profile, report::View::objects, {}),
              testing::ContainsRegex("open +8.0 GB +- +- +-"));
  EXPECT_THAT(report::picture(profile, report::PictureFormat::svg, report::View::roofline),
              HasSubstr("open"));
}

TEST(Doubts, AsLargeAsTheTimeLeaveNoRate) {
  std::vector kernels{estimated("doubtful", 8e9, 0), estimated("slowed", 8e9, 0)};
  kernels[0].self.doubtful_seconds = 1;
  kernels[1].self.doubtful_seconds = 0.3;
  const Profile profile = profile_of(kernels);
  const json rows = json::parse(report::json(profile, false))["kernels"];
  EXPECT_EQ(rows[0]["flops_per_second"], json());
  EXPECT_EQ(rows[0]["bound"], json());
  EXPECT_EQ(rows[1]["flops_per_second"], 1e9);
  EXPECT_THAT(report::summary(profile, {}),
              testing::AllOf(HasSubstr("doubtful: time unknown"), HasSubstr("slowed: time ±30%")));
}

TEST(Doubts, FailAGateOnlyWhereTheUnknownBytesCouldMatter) {
  const Profile good = profile_of({estimated("hot", 8e10, 1e8), estimated("other", 1e9, 0)});
  const auto found =
      breaches("bytes.DRAM > +5%", good,
               profile_of({estimated("hot", 8e10, 1e8), estimated("other", 0, 3e9)}));
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].kernel, "other");
  EXPECT_THAT(found[0].reason.value_or(""), HasSubstr("no burst settled its bytes.DRAM"));
  EXPECT_THAT(breaches("bytes.DRAM > +5%", good,
                       profile_of({estimated("hot", 8e10, 1e8), estimated("other", 0, 5e8)})),
              testing::IsEmpty());
  const Profile open = profile_of({estimated("hot", 0, 8e10), estimated("other", 1e9, 0)});
  EXPECT_EQ(breaches("bytes.DRAM > +5%", good, open).at(0).kernel, "total");
  EXPECT_THAT(breaches("flops > +5%", good, open), testing::IsEmpty());
}

TEST(Namesakes, AreToldApartByTheirParametersAndFolders) {
  const auto version = [](const std::string& checkout, double first, double second) {
    std::vector kernels{estimated("f(int)", first, 0), estimated("f(float)", second, 0),
                        estimated("g", first, 0), estimated("g", second, 0)};
    kernels[2].file = checkout + "/one/util.c";
    kernels[3].file = checkout + "/two/util.c";
    return profile_of(kernels);
  };
  std::vector<std::string> names;
  for (const auto& each :
       breaches("bytes.DRAM > +5%", version("/old", 1e9, 3e9), version("/new", 3e9, 1e9)))
    names.push_back(each.kernel);
  EXPECT_THAT(names, testing::UnorderedElementsAre("f(int)", "g in one/util.c"));
}

TEST(GpuPasses, WithOtherLaunchShapesGiveNoRate) {
  const auto pass = [](const std::string& name, const std::string& grid) {
    Kernel kernel{
        .kind = KernelKind::gpu, .name = "blur", .device = 1, .calls = 1, .self = {.seconds = 1}};
    kernel.launches = {{grid, "32x1x1", 1, 1}};
    if (name == "gpu") kernel.self.flops = {{Precision::fp32, 1e9}};
    Profile profile = profile_of({kernel}, name);
    profile.devices.push_back({"GPU", DeviceKind::gpu});
    if (name != "gpu") profile.warnings = {{"gpu-not-counted", ""}};
    return profile;
  };
  const Profile alike = attribute::join_passes(pass("count", "8x1x1"), pass("gpu", "8x1x1"));
  EXPECT_EQ(analysis::examine(alike).kernels.at(0).flop_rate(), 1e9);
  EXPECT_THAT(alike.warnings, testing::IsEmpty());
  const Profile unlike = attribute::join_passes(pass("count", "8x1x1"), pass("gpu", "16x1x1"));
  EXPECT_EQ(analysis::examine(unlike).kernels.at(0).flop_rate(), std::nullopt);
  EXPECT_EQ(unlike.warnings.at(0).id, "passes-disagree");
}

}  // namespace
}  // namespace rafter
