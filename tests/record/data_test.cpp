// Objects, latency and the timeline.
#include <gmock/gmock.h>

#include <set>

#include "support/recording.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using Words = std::vector<std::string>;

json called(const json& objects, const std::string& name) {
  const auto found = std::ranges::find(
      objects, name, [](const json& object) { return object["name"].get<std::string>(); });
  if (found == objects.end())
    throw std::runtime_error("no object is called " + name + " in " +
                             objects.dump().substr(0, 3000));
  return *found;
}

TEST(Objects, OfATriadHaveTheirNamesAndBytes) {
  constexpr double elements = 4 * 24e6;
  const Recording recording({program("triad")});
  const json triad = recording.kernel("triad");
  for (const auto& [name, bytes] : {std::pair("a", 16), {"b", 8}, {"c", 8}}) {
    const json object = called(triad["objects"], name);
    EXPECT_NEAR(object["bytes"]["DRAM"].get<double>() / elements, bytes, 0.05 * bytes) << name;
    EXPECT_NEAR(object["bytes"]["L1"].get<double>() / elements, 8, 0.01) << name;
    EXPECT_EQ(object["pattern"], "unit");
    EXPECT_EQ(called(recording.report()["objects"], name)["size"], 8 * 24e6);
    EXPECT_EQ(called(recording.report()["objects"], name)["kernels"][0]["name"], "triad");
  }
  EXPECT_EQ(recording.report()["objects"][0]["name"], "a");
  EXPECT_NE(triad["bound"], "latency");
  EXPECT_THAT(run_rafter({"report", recording.profile(), "--view", "objects"}).out,
              HasSubstr("unit stride"));
}

void expect_owners(const Words& flags, double share, double more_sweeps) {
  const Recording recording({program("owners")}, flags);
  const json objects = recording.kernel("(anonymous namespace)::sweep")["objects"];
  for (const auto& [name, sweeps] : {std::pair("first", 10),
                                     {"second", 20},
                                     {"third", 25},
                                     {"domain.m_x", 30},
                                     {"domain.m_y", 40},
                                     {"rhs", 50},
                                     {"lhs", 55},
                                     {"owned", 60},
                                     {"mapped", 70},
                                     {"aligned", 75},
                                     {"table", 80},
                                     {"[stack]", 90}}) {
    EXPECT_NEAR(called(objects, name)["stored_bytes"].get<double>() / (2 << 20), sweeps,
                share * sweeps + more_sweeps)
        << name;
  }
  EXPECT_EQ(called(recording.report()["objects"], "table")["kind"], "global");
}

TEST(Objects, OfEveryKindAreNamedAndAFreedAddressHasANewOwner) {
  expect_owners({"--twice"}, 0.03, 0);
}

TEST(Objects, ThatOneLoopWorksOnInTurnHaveTheirSharesInBursts) { expect_owners({}, 0.1, 45); }

TEST(Objects, OfFortranAreNamed) {
  const json objects = Recording({program("arrays")}).report()["objects"];
  for (const auto& [name, size] : {std::pair("pressure", 2 << 20),
                                   {"density", 4 << 20},
                                   {"rhs", 2 << 20},
                                   {"weights", 2 << 20}}) {
    EXPECT_EQ(called(objects, name)["size"], size) << name;
  }
  EXPECT_EQ(called(objects, "density")["stride_bytes"], 16);
}

TEST(Objects, OfNumPyAreNamedByTheScript) {
  const TemporaryFolder folder;
  write_file(folder / "script.py",
             "import numpy as np\nleft = np.ones(2000000)\nright = np.ones(3000000)\nfor _ in "
             "range(30):\n    left += right[:2000000]\n");
  const json objects = Recording({"/usr/bin/python3", folder / "script.py"}).report()["objects"];
  EXPECT_EQ(called(objects, "left")["size"], 16'000'000);
  EXPECT_EQ(called(objects, "right")["line"], 3);
}

TEST(Objects, TakeNoNameFromASourceThatChangedAfterTheBuild) {
  const TemporaryFolder folder;
  std::filesystem::copy_file(program("triad"), folder / "triad");
  std::filesystem::last_write_time(
      folder / "triad",
      std::filesystem::last_write_time(program("triad")) - std::chrono::years(20));
  const Recording recording({folder / "triad"});
  EXPECT_TRUE(recording.has_warning("source-changed"));
  EXPECT_THAT(recording.report()["objects"][0]["name"].get<std::string>(),
              testing::StartsWith("triad.c:"));
}

TEST(Latency, OfAChaseIsThatOfMemory) {
  const Recording recording({program("advice-latency-bound"), "1024"});
  const json chase = recording.kernel("kernel");
  const double of_memory = recording.report()["devices"][0]["latencies"].back()["seconds"];
  EXPECT_EQ(chase["bound"], "latency");
  EXPECT_NEAR(chase["latency_seconds"].get<double>(), of_memory, 0.1 * of_memory);
  EXPECT_EQ(chase["method"]["latency"], "modelled");
  EXPECT_EQ(called(chase["objects"], "nodes")["pattern"], "indirect");
}

// The second CPU is said to be on a node that the kernel does not have, so all its pages are
// remote.
TEST(Nodes, OfASyntheticTopologyGiveEachThreadItsRemoteShare) {
  if (run({"taskset", "-c", "1", "true"}).status != 0) GTEST_SKIP() << "this needs CPUs 0 and 1";
  if (std::filesystem::exists("/sys/devices/system/node/node1"))
    GTEST_SKIP() << "this machine has a second node";
  const TemporaryFolder cache;
  const RunOptions options{.environment = {"HWLOC_SYNTHETIC=numa:2 l3:1(size=8388608) "
                                           "l2:1(size=524288) l1:1(size=32768) core:1 pu:1",
                                           "HWLOC_THISSYSTEM=1",
                                           "XDG_CACHE_HOME=" + cache.path().string()}};
  const Recording remote({"taskset", "-c", "1", program("triad")}, {}, options);
  if (remote.report()["threads"].back()["remote_share"].is_null())
    GTEST_SKIP() << "move_pages is refused here";
  EXPECT_EQ(remote.report()["threads"].back()["remote_share"], 1);
  EXPECT_EQ(called(remote.report()["objects"], "a")["nodes"], json({{"0", 1}}));
  EXPECT_THAT(remote.kernel("triad")["advice"].dump(), HasSubstr("remote-memory"));
  const Recording local({"taskset", "-c", "0", program("triad")}, {}, options);
  EXPECT_EQ(local.report()["threads"].back()["remote_share"], 0);
  EXPECT_THAT(local.kernel("triad")["advice"].dump(), testing::Not(HasSubstr("remote-memory")));
}

class Timeline : public testing::TestWithParam<Words> {};

TEST_P(Timeline, AddsUpAndHasTwoPhases) {
  const Recording recording({program("phases")}, GetParam());
  const json& report = recording.report();
  double flops = 0;
  double bytes = 0;
  double from_memory = 0;
  std::set<int> threads;
  for (const json& window : report["timeline"]) {
    flops += window["flops"].value("fp64", 0.0);
    bytes += window["bytes"]["L1"].get<double>();
    threads.insert(window["thread"].get<int>());
    from_memory += window["bytes"]["DRAM"].get<double>();
  }
  EXPECT_EQ(flops, report["total"]["flops"]["fp64"]);
  EXPECT_NEAR(bytes / report["total"]["bytes"]["L1"].get<double>(), 1, 0.001);
  EXPECT_NEAR(from_memory / report["total"]["bytes"]["DRAM"].get<double>(), 1, 0.02);
  EXPECT_EQ(threads.size(), 2);
  ASSERT_EQ(report["phases"].size(), 2)
      << run_rafter({"report", recording.profile(), "--view", "timeline"}).out;
  EXPECT_EQ(report["phases"][0]["kernels"][0]["name"], "stream");
  EXPECT_EQ(report["phases"][1]["kernels"][0]["name"], "compute");
  EXPECT_GE(report["phases"][1]["visits"], 4);
  const TemporaryFolder folder;
  ASSERT_EQ(
      run_rafter({"report", recording.profile(), "--view", "timeline", "-o", folder / "a.svg"})
          .status,
      0);
  EXPECT_THAT(read_file(folder / "a.svg"),
              testing::AllOf(HasSubstr("Thread 1"), HasSubstr("Phase 2")));
  EXPECT_EQ(run_rafter({"report", recording.profile(), "--view", "latency", "-o", folder / "b.png"})
                .status,
            0);
}

INSTANTIATE_TEST_SUITE_P(Modes, Timeline,
                         testing::Values(Words{"--timeline"}, Words{"--timeline", "--twice"}),
                         [](const auto& each) {
                           return each.param.size() == 1 ? "once" : "twice";
                         });

TEST(Interval, SetsTheWindowsAndIsChecked) {
  const json timeline =
      Recording({program("phases")}, {"--once", "--interval", "0.1s"}).report()["timeline"];
  EXPECT_NEAR(timeline[2]["end"].get<double>() - timeline[2]["start"].get<double>(), 0.1, 0.04);
  for (const Words& flags : {Words{"--twice", "--interval", "5ms"},
                             {"--once", "--interval", "soon"},
                             {"--once", "--interval", "0"}}) {
    EXPECT_EQ(Recording({"true"}, flags).outcome().status, 2);
  }
  const Recording plain({"true"});
  EXPECT_THAT(run_rafter({"report", plain.profile(), "--view", "timeline"}).err,
              HasSubstr("record --timeline"));
}

}  // namespace
}  // namespace rafter::test
