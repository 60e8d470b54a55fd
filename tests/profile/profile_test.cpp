// From facts to findings, and into a file and back.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "analysis/findings.h"
#include "collect/sampling/wall_time.h"
#include "store/store.h"
#include "support/command.h"

namespace rafter {
namespace {

// 100 GFLOP/s, 10 of them scalar, and 10 GB/s from memory; two threads do twice as much.
Device machine() {
  Device device{.name = "chip",
                .allowed_cpus = 2,
                .caches = {{Level::l1, 32768, 8}},
                .latencies = {{Level::dram, 1e-7}}};
  for (const int threads : {1, 2}) {
    device.roofs.push_back({"vector",
                            RoofKind::compute,
                            Precision::fp64,
                            {},
                            Operation::fma,
                            512,
                            threads,
                            100e9 * threads});
    device.roofs.push_back({"scalar",
                            RoofKind::compute,
                            Precision::fp64,
                            {},
                            Operation::fma,
                            0,
                            threads,
                            10e9 * threads});
    device.roofs.push_back(
        {"DRAM", RoofKind::bandwidth, {}, Level::dram, {}, 0, threads, 10e9 * threads});
  }
  return device;
}

Work one_second_of(double scalar_flops, double bytes, double threads = 1) {
  Work work{
      .seconds = 1, .thread_seconds = threads, .samples = 1000, .instructions = scalar_flops / 2};
  work.flops = {{Precision::fp64, scalar_flops}};
  work.bytes = {{Level::l2, bytes}, {Level::l3, bytes}, {Level::dram, bytes}};
  work.mix[{Operation::fma, Precision::fp64, 0}] = {scalar_flops / 2, scalar_flops};
  work.method = {Method::sampled,
                 Method::counted,
                 {{Level::l2, Method::simulated},
                  {Level::l3, Method::simulated},
                  {Level::dram, Method::simulated}}};
  return work;
}

analysis::Verdict verdict_on(const Work& work) { return analysis::Judge(machine())(work); }

TEST(Bounds, HoldScalarCodeAgainstBothRoofs) {
  const analysis::Verdict verdict = verdict_on(one_second_of(5e9, 1e8));
  EXPECT_EQ(verdict.bound, analysis::Bound::compute);
  EXPECT_DOUBLE_EQ(*verdict.headroom, 20);
  EXPECT_DOUBLE_EQ(*verdict.mix_headroom, 2);
}

TEST(Bounds, UseTheRoofsOfAsManyThreadsAsRan) {
  EXPECT_DOUBLE_EQ(*verdict_on(one_second_of(1e9, 10e9, 1.5)).headroom, 1.5);
  EXPECT_DOUBLE_EQ(*verdict_on(one_second_of(1e9, 10e9, 8)).headroom, 2);
  EXPECT_EQ(verdict_on(one_second_of(1e9, 10e9, 2)).bound, analysis::Bound::dram);
}

TEST(Bounds, GrowWithNodesAndShrinkWithUnrecordedNeighbours) {
  Device device = machine();
  device.roofs.back().value = 12e9;
  device.copies = 3;
  EXPECT_DOUBLE_EQ(Roofs(device).bandwidth(Level::dram, 1)->value, 10e9);
  EXPECT_DOUBLE_EQ(Roofs(device).bandwidth(Level::dram, 6)->value, 36e9);
  device.crowding = 2;
  EXPECT_DOUBLE_EQ(Roofs(device).bandwidth(Level::dram, 3)->value, 18e9);
  EXPECT_DOUBLE_EQ(Roofs(device).peak(Precision::fp64, 3)->value, 300e9);
}

TEST(Bounds, NameWhatElseExplainsTheTime) {
  Work work = one_second_of(1e7, 6.4e8);
  EXPECT_EQ(verdict_on(work).bound, analysis::Bound::none);
  work.indirect_bytes = 6.4e8;
  EXPECT_EQ(verdict_on(work).bound, analysis::Bound::latency);
  work.system_seconds = 0.7;
  EXPECT_EQ(verdict_on(work).bound, analysis::Bound::system);
  work.samples = 2;
  EXPECT_EQ(verdict_on(work).bound, std::nullopt);
}

TEST(Bounds, GiveASystemCallNoHeadroom) {
  Work faulting = one_second_of(0, 1e9);
  Work call = one_second_of(0, 16);
  faulting.system_seconds = call.system_seconds = 0.95;
  EXPECT_EQ(verdict_on(faulting).headroom, 10);
  EXPECT_EQ(verdict_on(call).bound, analysis::Bound::system);
  EXPECT_EQ(verdict_on(call).headroom, std::nullopt);
  EXPECT_EQ(verdict_on(call).mix_headroom, std::nullopt);
}

TEST(Bounds, FlagAPointAboveItsRoof) {
  const analysis::Verdict verdict = verdict_on(one_second_of(1e9, 20e9));
  EXPECT_TRUE(verdict.above_roof);
  EXPECT_DOUBLE_EQ(*verdict.headroom, 0.5);
}

Profile sample_profile() {
  Profile profile{.run = {{"./app", "", "a b"}, 139, 11, false, {{PassKind::time, 3.5}}, 2, 1e6},
                  .devices = {machine()}};
  profile.kernels = {
      {.id = 1, .name = "main", .module = "app", .self = {.seconds = 0}},
      {.id = 2,
       .parent = 1,
       .kind = KernelKind::loop,
       .name = "main",
       .file = "a.c",
       .line = 3,
       .calls = 1,
       .self = one_second_of(1e9, 1e9),
       .source = {{"a.c", 3, "for (;;)", 1}},
       .assembly = {{16, "nop", 5, 1}}},
      {.id = 3, .name = "größe", .self = one_second_of(2e9, 1e9), .joinable = false},
      {.id = 4, .kind = KernelKind::region, .name = "all", .self = one_second_of(3e9, 2e9)}};
  for (const Kernel& kernel : std::span(profile.kernels).first(3)) profile.total += kernel.self;
  profile.callers = {{.id = 1, .name = "main", .file = "a.c", .line = 2},
                     {.id = 2, .parent = 1, .name = "f", .self = profile.total}};
  profile.warnings = {{"few-samples", "Record a longer run."}};
  return profile;
}

TEST(Findings, HaveRowsThatAddUpAndNoRateAcrossDifferentWork) {
  const Profile profile = sample_profile();
  double seconds = 0;
  for (const analysis::Judged& row : analysis::examine(profile).rows) {
    seconds += *row.work.seconds;
    EXPECT_EQ(row.flop_rate().has_value(), row.kernel->id == 2);
  }
  EXPECT_EQ(seconds, profile.total.seconds);
}

TEST(Store, GivesBackWhatItWasGiven) {
  const test::TemporaryFolder folder;
  Profile profile = sample_profile();
  profile.job = {4, "17.0", "0-1", "type", "build", {{0, "a", 2, "f0", 0.5}, {1, "b", 2}}};
  profile.pieces = {{2, 16, 16, "a.c", 3, Work{.seconds = 1}}, {3, 32, 64}};
  profile.builds = {{"app", "ab12"}};
  profile.objects = {{"a", ObjectKind::heap, "app", "a.c", 1, 800, 1, 800, {{0, 1.0}}}};
  profile.threads = {{1e9, 5e8}};
  profile.timeline = {{0, 0, 1, one_second_of(1e9, 1e9), {{2, 5e8}}}};
  profile.devices[0].copies = 2;
  profile.devices[0].links = {{0, 1, 5e9, 2e-7}};
  Kernel& loop = profile.kernels[1];
  loop.ranks = {{0, {1, 6e8}}, {1, {0.5, 4e8}}};
  loop.uses = {{0, 8, 16, {1, 2, 3}, Pattern::stride, 64}};
  loop.code = {"gcc", true, true, false, true, Carry::reduction};
  loop.evidence = {{{"seconds", "f.csv", "a / b", true}}, {{"a", 3}}};
  store::write_profile(profile, OutputFile(folder / "p"));
  EXPECT_TRUE(store::read_profile(folder / "p") == profile);
  const auto report =
      nlohmann::json::parse(test::run_rafter({"report", folder / "p", "--format", "json"}).out);
  EXPECT_EQ(report["schema"], 1);
  EXPECT_EQ(report["kernels"][0]["seconds"], 1);
  EXPECT_EQ(report["kernels"][0]["self_seconds"], 0);
  EXPECT_TRUE(report["kernels"][0]["page_faults"].is_null());
}

TEST(WallTime, IsSharedByThreadsThatWorkTogether) {
  std::vector<collect::Stint> stints{{1, 1, {}, 1}, {1, 2, {}, 1}, {1, 3, {.spinning = true}, 1}};
  EXPECT_EQ(collect::share_wall_time(stints, 1, 4), 0);
  EXPECT_DOUBLE_EQ(stints[0].wall_seconds, 0.5);
  EXPECT_EQ(stints[2].wall_seconds, 0);
  stints = {{1, 1, {}, 0.25}};
  EXPECT_DOUBLE_EQ(collect::share_wall_time(stints, 1, 4), 0.75);
}

TEST(WallTime, OfAWindowThatWasAllOverheadIsNone) {
  std::vector<collect::Stint> stints{{1, 1, {.spinning = true}, 1e-3}};
  collect::share_wall_time(stints, -1e-18, 4);
  EXPECT_EQ(stints[0].wall_seconds, 0);
}

TEST(WallTime, OfSerialCodeIsNotSharedWithATeam) {
  using collect::TeamRole;
  std::vector<collect::Stint> stints{{1, 1, {}, 0.5},
                                     {1, 1, {.role = TeamRole::leader}, 0.5},
                                     {1, 2, {.role = TeamRole::worker}, 0.5}};
  collect::share_wall_time(stints, 1, 2);
  EXPECT_DOUBLE_EQ(stints[0].wall_seconds, 0.5);
  EXPECT_DOUBLE_EQ(stints[1].wall_seconds + stints[2].wall_seconds, 0.5);
}

TEST(Machine, MeasuresEveryLevelAndCachesThem) {
  const test::Outcome measured = test::run_rafter({"machine", "--format", "json"});
  ASSERT_EQ(measured.status, 0) << measured.err;
  const auto device = nlohmann::json::parse(measured.out)["devices"][0];
  std::map<std::string, double> roofs;
  for (const auto& roof : device["roofs"]) {
    if (roof["threads"] == 1) roofs[roof["name"]] = roof["value"];
  }
  EXPECT_GT(roofs.at("L1"), roofs.at("DRAM"));
  EXPECT_GT(roofs.at("FP32 add 128-bit"), roofs.at("FP64 divide scalar"));
  EXPECT_GT(device["latencies"].back()["seconds"], device["latencies"].front()["seconds"]);
#ifdef __x86_64__
  EXPECT_THAT(test::run_rafter({"doctor"}).out, testing::HasSubstr("cached roofs       yes"));
#endif
}

}  // namespace
}  // namespace rafter
