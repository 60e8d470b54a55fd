// --counters through the real system calls. The kernel's software events stand in for a PMU's.
#include <gmock/gmock.h>

#include "base/text.h"
#include "support/recording.h"

namespace rafter::test {
namespace {

using testing::HasSubstr;

// Each page fault is a FLOP, and each nanosecond of a CPU a joule.
constexpr const char* table = R"(
[chip.software]
ids = ["*"]
core = ["software: faults"]
socket = ["software: clock"]
[events.faults]
"fp_arith_inst_retired.scalar_double" = "config=2,period=16"
[events.clock]
"energy.pkg" = "config=0"
)";

bool doctor_has(const std::string& ability) {
  const std::string text = run_rafter({"doctor"}).out;
  return trimmed(text.substr(text.find(ability) + ability.size())).starts_with("yes");
}

class SoftwareCounters : public testing::Test {
 protected:
  void SetUp() override {
    if (!doctor_has("perf events")) GTEST_SKIP() << "perf events are refused here";
    write_file(folder_ / "table", table);
  }
  Recording record(const std::string& name) const {
    return Recording({program(name)}, {"--counter-table", folder_ / "table"});
  }
  // Returns its file.
  std::string record_rank(const std::string& rank) const {
    run_rafter({"record", "--counter-table", folder_ / "table", "-o", folder_ / "%r", "true"},
               {.environment = {"PALS_RANKID=" + rank, "PALS_LOCAL_SIZE=2"}});
    return folder_ / rank;
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(SoftwareCounters, GoToFunctionsLoopsAndThreads) {
  const Recording recording = record("faults");
  EXPECT_EQ(recording.outcome().status, 3) << recording.outcome().err;
  EXPECT_EQ(recording.outcome().out, "done\n");
  const auto& report = recording.report();
  EXPECT_EQ(report["run"]["passes"].size(), 1);
  EXPECT_NEAR(report["total"]["flops"]["fp64"], 120'000, 300);
  for (const auto& [name, faults] :
       {std::pair("few", 20'000), {"many", 60'000}, {"worker", 40'000}}) {
    EXPECT_NEAR(recording.kernel(name)["flops"]["fp64"], faults, 0.01 * faults) << name;
  }
  EXPECT_NEAR(recording.kernel("touch", "loop")["flops"]["fp64"], 50'000, 10'600);
  EXPECT_EQ(recording.kernel("many")["method"]["flops"], "counter");
  EXPECT_TRUE(report["total"]["bytes"]["L1"].is_null());
  EXPECT_TRUE(recording.has_warning("partial-count"));
  EXPECT_FALSE(recording.has_warning("multiplexed"));

  // Whole sockets need a permission of their own.
  if (recording.has_warning("counters-missing")) {
    EXPECT_TRUE(report["total"]["joules"].is_null());
    return;
  }
  EXPECT_GE(report["total"]["joules"], 0.9e9 * report["run"]["passes"][0]["seconds"].get<double>());
  EXPECT_EQ(report["total"]["origins"]["joules"]["socket_wide"], true);
  EXPECT_TRUE(recording.kernel("many")["joules"].is_null());
}

TEST_F(SoftwareCounters, GoToRegions) {
  EXPECT_NEAR(record("faults-marked").kernel("second", "region")["flops"]["fp64"], 60'000, 3000);
}

TEST_F(SoftwareCounters, OfASocketAreNotAddedOverItsRanks) {
  const std::vector files{record_rank("0"), record_rank("1")};
  const auto joules = [](const std::vector<std::string>& some) -> nlohmann::json {
    return Recording::merged(some).report()["total"]["joules"];
  };
  const nlohmann::json first = joules({files[0]});
  if (first.is_null()) GTEST_SKIP() << "whole sockets may not be counted here";
  EXPECT_EQ(joules(files), std::max(first, joules({files[1]})));
}

TEST(Counters, WithoutAPmuAreRefusedBeforeTheProgramRuns) {
  if (doctor_has("hardware counters")) GTEST_SKIP() << "this machine has a PMU";
  const Recording recording({program("faults")}, {"--counters"});
  EXPECT_EQ(recording.outcome().status, 125);
  EXPECT_EQ(recording.outcome().out, "");
  EXPECT_THAT(recording.outcome().err,
              testing::AnyOf(HasSubstr("no PMU"), HasSubstr("no permission")));
}

TEST(Counters, AgreeWithTheTranslator) {
  if (!doctor_has("hardware counters")) GTEST_SKIP() << "this machine has no PMU";
  const std::vector<std::string> command{RAFTER_BUILD_DIR "/examples/heat"};
  const Recording counted(command, {"--once"});
  const Recording measured(command, {"--counters"});
  if (measured.report()["total"]["instructions"].is_null())
    GTEST_SKIP() << "this PMU never gave the events a counter";
  const double instructions = counted.report()["total"]["instructions"];
  // Multiplexing makes it an estimate.
  EXPECT_NEAR(measured.report()["total"]["instructions"], instructions, 0.3 * instructions);
}

}  // namespace
}  // namespace rafter::test
