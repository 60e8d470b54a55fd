// The commands: on Nsight Compute's sample reports, on PoCL, and on a mock of the driver.
#include <gmock/gmock.h>

#include <regex>

#include "base/text.h"
#include "support/recording.h"

namespace rafter::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

const std::string tools = RAFTER_BUILD_DIR "/conda/";

std::string sample(const std::string& name) {
  for (const auto& entry : fs::recursive_directory_iterator(tools)) {
    if (entry.path().filename() == name + ".ncu-rep") return entry.path();
  }
  throw std::runtime_error("there is no sample " + name);
}

json called(const json& rows, const std::string& name) {
  for (const json& row : rows) {
    if (row["name"].get<std::string>().starts_with(name)) return row;
  }
  throw std::runtime_error("there is no " + name + " in " + rows.dump().substr(0, 2000));
}

class Samples : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(tools + "bin/ncu")) GTEST_SKIP() << "ncu is not installed";
  }
  json kernel_of(const std::string& name) const {
    const Outcome outcome = run_rafter({"import", sample(name), "-o", folder_ / "p"},
                                       {.environment = {"PATH=" + tools + "bin:/usr/bin"}});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return parsed(run_rafter({"report", folder_ / "p", "--format", "json"}).out)["kernels"][0];
  }

  TemporaryFolder folder_;
};

TEST_F(Samples, ShowUncoalescedVariables) {
  const json kernel = kernel_of("addConstDouble3");
  for (const char* name : {"d_in", "d_out"}) {
    const json variable = called(kernel["objects"], name);
    EXPECT_EQ(variable["bytes"]["L1"], 25'165'824);
    EXPECT_EQ(variable["bytes"]["DRAM"], json());
    EXPECT_EQ(variable["sectors"], 2'359'296);
    EXPECT_EQ(variable["ideal_sectors"], 786'432);
  }
  EXPECT_GT(called(kernel["objects"], "d_in")["stall_share"], 0.2);
  EXPECT_EQ(kernel["advice"][0]["id"], "uncoalesced");
  EXPECT_EQ(kernel_of("addConstDouble")["advice"], json::array());
}

TEST_F(Samples, ShowSlowDoubles) {
  EXPECT_EQ(kernel_of("sobelDouble")["advice"][0]["id"], "fp64-on-slow-units");
  EXPECT_THAT(run_rafter({"report", folder_ / "p", "--format", "folded"}).out,
              HasSubstr(";GetPixel instructionMix.cu:109"));
  EXPECT_THAT(kernel_of("sobelFloat")["advice"].dump(), Not(HasSubstr("fp64-on-slow-units")));
}

TEST_F(Samples, ShowBankConflicts) {
  const json advice = kernel_of("transposeCoalesced")["advice"][0];
  EXPECT_EQ(advice["id"], "bank-conflicts");
  EXPECT_EQ(advice["object"], "tile");
  EXPECT_EQ(advice["line"], 95);
  EXPECT_EQ(kernel_of("transposeNoBankConflicts")["advice"], json::array());
}

class OnTheMock : public Samples {
 protected:
  void SetUp() override {
    if (!fs::exists(RAFTER_BUILD_DIR "/programs/mock-cuda"))
      GTEST_SKIP() << "this needs CUPTI's headers";
    Samples::SetUp();
  }
  // `running` is what the stand-in for ncu does with the program.
  Recording record(const std::string& running, const std::vector<std::string>& flags = {"--twice"},
                   const std::vector<std::string>& command = {program("mock-cuda")},
                   std::vector<std::string> environment = {}) const {
    write_file(folder_ / "ncu", "#!/bin/sh\n[ \"$1\" = --import ] && exec " + tools +
                                    "bin/ncu \"$@\"\necho \"$@\" >" + folder_ / "asked" +
                                    "\nwhile [ \"$1\" != --export ]; do shift; done\n" + running);
    fs::permissions(folder_ / "ncu", fs::perms::owner_all);
    environment.insert(environment.end(), {"LD_LIBRARY_PATH=" RAFTER_BUILD_DIR "/programs/mock",
                                           "PATH=" + folder_.path().string() + ":/usr/bin"});
    return Recording(command, flags, {.environment = environment});
  }
};

TEST_F(OnTheMock, LaunchesAreTimedScaledUpAndTracedToTheHost) {
  const Recording recording = record("cp " + sample("addConstDouble3") + " \"$2\"");
  const json kernel = recording.kernel("addConstDouble3", "gpu");
  EXPECT_THAT(read_file(folder_ / "asked"), HasSubstr("--clock-control none"));
  EXPECT_THAT(read_file(folder_ / "asked"),
              HasSubstr("::regex:^(_Z15addConstDouble3iP7double3dS0_)$:2 "));
  EXPECT_EQ(kernel["calls"], 1000);
  EXPECT_NEAR(kernel["seconds"].get<double>(), 0.1, 1e-9);
  EXPECT_NEAR(kernel["flops"]["fp64"].get<double>() / (3 << 20), 1000, 10);
  EXPECT_EQ(kernel["method"]["flops"], "sampled");
  EXPECT_GT(kernel["flops_per_second"], 0);
  EXPECT_NEAR(kernel["joules"].get<double>(), 20, 1);
  EXPECT_EQ(called(kernel["objects"], "d_in")["bytes"]["L1"], 25'165'824'000);
  EXPECT_EQ(called(kernel["objects"], "d_in")["host_name"], "before");
  EXPECT_EQ(called(kernel["objects"], "d_out")["host_name"], "after");
  EXPECT_NEAR(recording.kernel("late", "region")["seconds"].get<double>(), 0.07, 1e-9);
  EXPECT_NEAR(recording.kernel("all", "region")["seconds"].get<double>(), 0.1, 1e-9);
  // On a busy machine the mock's launches have gaps, and advice on those may come first.
  EXPECT_THAT(recording.report()["fix_first"].dump(), HasSubstr("transfer-bound"));
  EXPECT_TRUE(recording.report()["total"]["flops"].is_null());
  EXPECT_THAT(run_rafter({"report", recording.profile(), "--format", "folded"}).out,
              testing::ContainsRegex(
                  "main program.cpp:[0-9]+;step program.cpp:[0-9]+;addConstDouble3 70000\n"));
}

TEST_F(OnTheMock, ATraceHasEveryLaunchOnItsStream) {
  const std::string running = "cp " + sample("addConstDouble3") + " \"$2\"";
  const Recording recording = record(running, {"--twice", "--timeline"});
  const json trace =
      json::parse(run_rafter({"report", recording.profile(), "--format", "trace"}).out);
  double launches = 0;
  double seconds = 0;
  double end = 0;
  for (const json& event : trace["traceEvents"]) {
    if (event.value("cat", "") != "gpu") continue;
    EXPECT_GE(event["ts"], end);
    end = event["ts"].get<double>() + event["dur"].get<double>();
    launches += event["args"]["launches"].get<double>();
    seconds += event["args"]["busy_seconds"].get<double>();
  }
  EXPECT_EQ(launches, 1010);
  EXPECT_NEAR(seconds, 0.4, 1e-9);
  EXPECT_GT(end, 0.8e6);
  EXPECT_LT(end, 1e6 * (recording.report()["run"]["passes"][0]["seconds"].get<double>() + 0.03));
  EXPECT_THAT(trace.dump(), HasSubstr("NVIDIA RTX A2000: stream 0"));
}

TEST_F(OnTheMock, ARanksGpuPassIsScaledUpByMerge) {
  const std::string running = "cp " + sample("addConstDouble3") + " \"$2\"";
  const std::vector<std::string> rank{"PMI_RANK=0", "PMI_SIZE=1"};
  const Recording time = record("exit 9", {"--pass", "time"}, {program("mock-cuda")}, rank);
  const Recording gpu = record(running, {"--pass", "gpu"}, {program("mock-cuda")}, rank);
  EXPECT_THAT(read_file(folder_ / "asked"), HasSubstr("--filter-mode per-launch-config"));
  EXPECT_EQ(gpu.kernel("addConstDouble3", "gpu")["calls"], 1);
  const Recording job = Recording::merged({gpu.profile(), time.profile()});
  const json kernel = job.kernel("addConstDouble3", "gpu");
  EXPECT_EQ(kernel["calls"], 1000);
  EXPECT_NEAR(kernel["seconds"].get<double>(), 0.1, 1e-9);
  EXPECT_NEAR(kernel["flops"]["fp64"].get<double>() / (3 << 20), 1000, 10);
  EXPECT_EQ(kernel["ranks"]["flops"]["max"], kernel["flops"]["fp64"]);
  EXPECT_EQ(called(kernel["objects"], "d_in")["bytes"]["L1"], 25'165'824'000);
  EXPECT_EQ(job.report()["ranks"][0]["gpu"].get<std::string>().size(), 32);
}

TEST_F(OnTheMock, KernelsThatWaitForOtherGpusAreNeverReplayed) {
  if (!fs::exists(program("mock-steps")))
    GTEST_SKIP() << "this needs the headers of NVIDIA's libraries";
  const Recording recording = record("exit 9", {"--twice"}, {program("mock-steps"), "collectives"});
  EXPECT_THAT(recording.outcome().err, HasSubstr("Record it on one GPU"));
  EXPECT_FALSE(fs::exists(folder_ / "asked"));
}

TEST_F(OnTheMock, ASecondRunThatEndsOtherwiseGivesNoRate) {
  const Recording recording = record("cp " + sample("addConstDouble3") + " \"$2\"; exit 3");
  EXPECT_TRUE(recording.has_warning("passes-disagree"));
  EXPECT_GT(recording.kernel("addConstDouble3", "gpu")["flops"]["fp64"], 0);
  EXPECT_TRUE(recording.kernel("addConstDouble3", "gpu")["flops_per_second"].is_null());
}

TEST_F(OnTheMock, RefusedCountersLeaveTheTimes) {
  const Recording recording = record("echo '==ERROR== ERR_NVGPUCTRPERM - no'; exit 1");
  EXPECT_THAT(recording.outcome().err, HasSubstr("NVreg_RestrictProfilingToAdminUsers"));
  EXPECT_EQ(recording.kernel("addConstDouble3", "gpu")["calls"], 1000);
  EXPECT_TRUE(recording.kernel("addConstDouble3", "gpu")["flops"].is_null());
}

TEST_F(OnTheMock, OneRunAndACrashKeepTheTimesAndStartNoNsightCompute) {
  const Recording once = record("exit 9", {});
  EXPECT_EQ(once.kernel("addConstDouble3", "gpu")["calls"], 1000);
  EXPECT_TRUE(once.kernel("addConstDouble3", "gpu")["flops"].is_null());
  EXPECT_THAT(once.outcome().err, HasSubstr("--twice"));
  const Recording crashed = record("exit 9", {"--twice"}, {program("mock-cuda"), "crash"});
  EXPECT_EQ(crashed.outcome().signal, SIGKILL);
  EXPECT_EQ(crashed.kernel("addConstDouble3", "gpu")["calls"], 300);
  EXPECT_FALSE(fs::exists(folder_ / "asked"));
}

TEST_F(OnTheMock, AWindowHasOnlyTheKernelsThatBeganInIt) {
  EXPECT_EQ(record("exit 9", {"--duration", "1000"}).kernel("addConstDouble3", "gpu")["calls"],
            1000);
  EXPECT_THAT(record("exit 9", {"--skip", "1000"}).kernels("addConstDouble3", "gpu"),
              testing::IsEmpty());
}

TEST_F(OnTheMock, APythonLineIsTheCaller) {
  write_file(
      folder_ / "train.py",
      "import ctypes\ndriver = ctypes.CDLL('libcupti.so.13')\ndef step():\n    "
      "driver._Z11mock_launchPKciPPv(b'fill', 1, None)\nstep()\nimport time; time.sleep(0.3)\n");
  const Recording recording = record("exit 1", {}, {"/usr/bin/python3", folder_ / "train.py"});
  EXPECT_THAT(run_rafter({"report", recording.profile(), "--format", "folded"}).out,
              testing::ContainsRegex("train.py:5;step train.py:4;[^\n]*fill 100\n"));
}

TEST(Metrics, AreKnownToCuptiForEachChip) {
  if (!fs::exists(RAFTER_BUILD_DIR "/programs/chip-metrics")) GTEST_SKIP() << "this needs CUPTI";
  const std::string text = read_file(RAFTER_SOURCE_DIR "/data/ncu/RafterRoofline.section") +
                           read_file(RAFTER_SOURCE_DIR "/data/ncu/RafterCauses.section");
  for (const auto& [chip, capability] : {std::pair("TU102", 75),
                                         {"GA100", 80},
                                         {"GA102", 86},
                                         {"AD102", 89},
                                         {"GH100", 90},
                                         {"GB100", 100},
                                         {"GB202", 120}}) {
    std::vector<std::string> command{program("chip-metrics"), chip, "no__such.sum"};
    const std::regex pattern(
        R"re(Name: "(\w+__\w+\.[\w.]+)"(?: Filter \{(?: MinArch: CC_(\d+))?(?: MaxArch: CC_(\d+))?)?)re");
    for (std::sregex_iterator match(text.begin(), text.end(), pattern);
         match != std::sregex_iterator(); ++match) {
      if (capability >= std::stoi("0" + match->str(2)) &&
          (!(*match)[3].matched || capability <= std::stoi(match->str(3))))
        command.push_back(match->str(1));
    }
    EXPECT_GT(command.size(), 30);
    EXPECT_EQ(run(command).out, "no__such.sum\n") << chip;
  }
}

TEST(OpenCl, MeasuresRoofsThatPassTheirChecks) {
  if (!fs::exists("/etc/OpenCL/vendors/pocl.icd") ||
      !fs::exists(RAFTER_BUILD_DIR "/lib/rafter/rafter-loader"))
    GTEST_SKIP() << "this needs PoCL";
  const TemporaryFolder cache;
  const Outcome outcome = run_rafter({"machine", "--opencl-cpu", "--format", "json"},
                                     {.environment = {"XDG_CACHE_HOME=" + cache.path().string()}});
  const json report = parsed(outcome.out);
  EXPECT_THAT(report["warnings"].dump(), Not(HasSubstr("gpu-roofs")));
  const json device = report["devices"].back();
  EXPECT_EQ(device["kind"], "gpu");
  for (const char* name : {"FP64 FMA", "FP32 FMA", "FP32 without FMA", "L1", "L2", "DRAM"})
    EXPECT_GT(called(device["roofs"], name)["value"], 0);
  for (const char* name : {"shared", "host to device", "device to host"})
    EXPECT_GT(called(device["other_roofs"], name)["value"], 0);
  EXPECT_GT(device["latencies"][2]["seconds"], device["latencies"][0]["seconds"]);
  EXPECT_GT(device["launch_seconds"], 0);
}

}  // namespace
}  // namespace rafter::test
