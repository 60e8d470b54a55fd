// Sweeps, comparisons and the gate.
#include <gmock/gmock.h>

#include <csignal>

#include "support/recording.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

TEST(Sweep, GoesOnPastAFailureAndFitsTheRest) {
  const TemporaryFolder folder;
  const Outcome outcome = run_rafter({"sweep", "--param", "n=0,256..4M*4", "--repeat", "2", "-o",
                                      folder / "p", "--", program("sized"), "{n}"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("n=0 is left out: its status was 3, after 'no such size'"));
  EXPECT_FALSE(std::filesystem::exists(folder / "p.partial"));
  const json fit =
      parsed(run_rafter({"report", folder / "p", "--format", "json"}).out)["saturation"][0];
  EXPECT_EQ(fit["kernel"], "triad");
  ASSERT_EQ(fit["runs"].size(), 8);
  EXPECT_NEAR(fit["runs"][7]["bytes"].get<double>() / (24 << 22), 1, 0.001);
  ASSERT_EQ(run_rafter({"report", folder / "p", "-o", folder / "a.svg"}).status, 0);
  EXPECT_THAT(read_file(folder / "a.svg"), HasSubstr("Throughput"));
}

TEST(Sweep, ResumesAfterAnInterruptionAndFillsInTheEnvironment) {
  const TemporaryFolder folder;
  write_file(folder / "script",
             "echo $SIZE >>runs; [ $SIZE != 2 ] || [ -e go ] || { touch go; kill -INT 0; }");
  const auto sweep = [&] {
    return run_rafter({"sweep", "--param", "n=1,2", "--env", "SIZE={n}", "--repeat", "1", "--once",
                       "--", "sh", "script"},
                      {.folder = folder.path(), .before_exec = [] { setpgid(0, 0); }});
  };
  EXPECT_EQ(sweep().signal, SIGINT);
  EXPECT_EQ(sweep().status, 0);
  EXPECT_EQ(read_file(folder / "runs"), "1\n2\n2\n");
}

TEST(Sweep, RefusesWrongParameters) {
  for (const char* parameter : {"n", "n=", "m=1,2", "n=8..2", "n=1..1G*1.0001", "n=1..1e9*1.001"}) {
    EXPECT_EQ(run_rafter({"sweep", "--param", parameter, "--", "true", "{n}"}).status, 2)
        << parameter;
  }
}

TEST(Compare, SplitsASpeedUpIntoFactorsThatMultiplyToIt) {
  const Recording scalar({program("advice-not-vectorised")});
  const Recording vector({program("advice-not-vectorised-mended")});
  const json kernel =
      parsed(run_rafter({"compare", scalar.profile(), vector.profile(), "--format", "json"})
                 .out)["kernels"][0];
  EXPECT_EQ(kernel["name"], "kernel");
  const json later = kernel["profiles"][1];
  double product = 1;
  for (const json& factor : later["factors"]) product *= factor.get<double>();
  EXPECT_NEAR(product, later["speedup"].get<double>(), 1e-9);
  EXPECT_EQ(later["largest_factor"], "lanes");
  EXPECT_EQ(later["joules"], json());
  EXPECT_THAT(
      run_rafter({"compare", scalar.profile(), vector.profile(), "--format", "markdown"}).out,
      HasSubstr("| kernel |"));
}

TEST(Compare, PairsACpuKernelWithAnImportedOne) {
  const Recording cpu({program("sized"), "1000"});
  const TemporaryFolder folder;
  ASSERT_EQ(run_rafter({"import", RAFTER_SOURCE_DIR "/tests/import/samples/ncu-long.csv", "-o",
                        folder / "gpu"})
                .status,
            0);
  const std::string name =
      parsed(run_rafter({"report", folder / "gpu", "--format", "json"}).out)["kernels"][0]["name"];
  const Outcome outcome =
      run_rafter({"compare", cpu.profile(), folder / "gpu", "--match", "triad=" + name});
  EXPECT_THAT(outcome.out, testing::ContainsRegex("times as (fast|slow)[^;]*triad")) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("unknown"));
  EXPECT_EQ(
      run_rafter({"compare", cpu.profile(), folder / "gpu", "--match", "triad=absent"}).status, 2);
}

TEST(Gate, CatchesALoopInterchangeAndPassesTheImprovement) {
  const std::vector<std::string> caches{"--all-sets", "--cache", "L1=32K:8,L2=128K:8,L3=128K:8"};
  const Recording good({program("grid-rows")}, caches);
  const Recording again({program("grid-rows")}, caches);
  const Recording bad({program("grid-columns")}, caches);
  const auto gate = [](const Recording& before, const Recording& after,
                       const std::string& rule = "bytes.DRAM > +5%") {
    return run_rafter({"compare", "--fail-if", rule, before.profile(), after.profile(), "--fail-if",
                       "flops > 0%"});
  };
  const Outcome caught = gate(good, bad);
  EXPECT_EQ(caught.status, 1);
  EXPECT_THAT(caught.err, HasSubstr("smooth breaks 'bytes.DRAM > +5%'"));
  EXPECT_EQ(gate(bad, good).status, 0);
  EXPECT_EQ(gate(good, again).status, 0);
  EXPECT_EQ(gate(good, again, "instructions>1%").status, 0);
  for (const char* rule :
       {"bytes.DRAM > 5", "bytes.L4 > +5%", "second > +5%", "flops = 5%", "flops > five%"})
    EXPECT_EQ(gate(good, again, rule).status, 2) << rule;
  const Outcome refused = gate(good, Recording({program("grid-rows")}, {"--all-sets"}));
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("--cache L1=32K:8,L2=128K:8,L3=128K:8"));
}

TEST(Gate, FailsARunThatDidNotDoItsWork) {
  const TemporaryFolder folder;
  const Recording good({program("namesakes")});
  const auto expect_failure = [&](const Recording& bad, const std::string& reason) {
    for (const auto& [first, later] : {std::pair(&good, &bad), {&bad, &good}}) {
      const Outcome outcome = run_rafter(
          {"compare", "--fail-if", "instructions > +2%", first->profile(), later->profile()});
      EXPECT_EQ(outcome.status, 1) << reason;
      EXPECT_THAT(outcome.err, HasSubstr(bad.profile() + ", " + reason));
    }
  };
  expect_failure(Recording({program("namesakes")}, {"--region", "renamed"}),
                 "nothing was recorded");
  expect_failure(Recording({"sh", "-c", "exit 3"}), "the program's exit status was 3");
  expect_failure(Recording({"mkdir", folder / "once"}, {"--twice"}),
                 "there is the warning passes-disagree");
  expect_failure(Recording({program("namesakes")}, {"--pass", "time"}),
                 "its figure for instructions is unknown");
}

TEST(Gate, KeepsTwoFunctionsOfOneNameApart) {
  const Recording before({program("namesakes")});
  const Recording after({program("namesakes"), "swapped"});
  const Outcome outcome = run_rafter({"compare", "--fail-if", "flops > +5%", "--format", "json",
                                      before.profile(), after.profile()});
  EXPECT_EQ(outcome.status, 1);
  const json failures = parsed(outcome.out)["failures"];
  ASSERT_EQ(failures.size(), 1);
  EXPECT_EQ(failures[0]["kernel"], "step in namesakes.c");
  EXPECT_EQ(failures[0]["before"], 10e6);
  EXPECT_EQ(failures[0]["after"], 30e6);
}

}  // namespace
}  // namespace rafter::test
