// The account of each row's time, and the advice and the gate that rest on it.
#include <gmock/gmock.h>

#include "support/recording.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

// It does not depend on the measured time, as `cause` does.
std::string largest_modelled(const json& row) {
  std::string largest;
  for (const auto& [cause, seconds] : row["account"].items()) {
    if (cause != "system" && (largest.empty() || seconds > row["account"][largest]))
      largest = cause;
  }
  return largest;
}

void expect_causes(const Recording& recording) {
  for (const auto& [name, cause] : {std::pair("instructions", "instructions"),
                                    {"divider", "divider"},
                                    {"chain", "chain"},
                                    {"branches", "branches"},
                                    {"in_l2", "L2"},
                                    {"in_l3", "L3"},
                                    {"in_dram", "DRAM"},
                                    {"latency", "latency"},
                                    {"recurrence", "chain"}}) {
    const json row = recording.kernel(name);
    EXPECT_EQ(largest_modelled(row), cause) << name << row["account"];
    double sum = 0;
    for (const json& seconds : row["account"]) sum += seconds.get<double>();
    EXPECT_NEAR(sum, row["modelled_seconds"], 1e-9) << name;
  }
  EXPECT_NEAR(recording.kernel("tlb")["tlb_misses"], 2.8e6, 0.3e6);
  // It has under 1% of the instructions, so only its time asks for a burst.
  EXPECT_NEAR(recording.kernel("tlb")["bytes"]["L2"], 64 * 3e6, 64 * 0.5e6);
  EXPECT_LT(recording.kernel("latency")["tlb_misses"], 1e6);
  const double guessed = 200 << 18;
  EXPECT_NEAR(recording.kernel("branches")["mispredictions"], guessed / 2, 0.05 * guessed);
  EXPECT_GE(recording.kernel("branches")["branches"], 2 * guessed);
}

TEST(Causes, AreFoundAndAdvisedWithoutChangingAResult) {
  const Recording recording({program("causes")}, {"--cache", "L1=32K:8,L2=512K:8,L3=16M"});
  expect_causes(recording);
  EXPECT_THAT(recording.outcome().err,
              testing::AllOf(HasSubstr("Time goes to: "), HasSubstr("held back by")));
  const auto advice = [&](const char* name) { return recording.kernel(name)["advice"].dump(); };

  const json guessing = recording.kernel("branches")["advice"].at(0);
  EXPECT_GT(recording.kernel("branches")["seconds"],
            0.5 * recording.kernel("branches")["modelled_seconds"].get<double>());
  EXPECT_EQ(guessing["id"], "mispredicted-branch");
  EXPECT_THAT(run({"sed", "-n", guessing["line"].dump() + "p", guessing["file"]}).out,
              HasSubstr("the guessed branch"));
  EXPECT_EQ(recording.kernel("recurrence", "loop")["carried_trips"], 1);
  EXPECT_TRUE(recording.kernel("instructions", "loop")["carried_trips"].is_null());
  EXPECT_THAT(advice("recurrence"), HasSubstr("a dependence through memory"));
  for (const char* name : {"recurrence", "scatter"})
    EXPECT_THAT(advice(name), testing::AllOf(Not(HasSubstr("simd")), Not(HasSubstr("restrict"))))
        << name;
  EXPECT_EQ(recording.kernel("powers")["advice"].at(0)["id"], "math-calls");
  EXPECT_THAT(advice("powers"), HasSubstr("`pow`"));
  EXPECT_THAT(recording.report()["kernels"].dump(), Not(HasSubstr("with -O3")));

  const auto ask = [&](const char* sql) {
    return run_rafter({"query", recording.profile(), sql, "--format", "csv"}).out;
  };
  EXPECT_EQ(ask("SELECT a.cause FROM account a JOIN hot ON id = kernel AND a.scope = 'row' WHERE "
                "name = 'chain' AND "
                "a.cause NOT IN ('system', 'unexplained') ORDER BY a.seconds DESC LIMIT 1"),
            "cause\nchain\n");
  EXPECT_THAT(run_rafter({"report", recording.profile(), "--format", "csv"}).out,
              HasSubstr(",account_chain,"));
}

TEST(Account, GatesOnAnOrderThatCostsTimeAndNoInstructions) {
  const Recording rows({program("grid-rows")});
  const Recording again({program("grid-rows")});
  const Recording columns({program("grid-columns")});
  const auto gate = [&](const Recording& later) {
    return run_rafter(
        {"compare", rows.profile(), later.profile(), "--fail-if", "modelled_seconds > +3%"});
  };
  EXPECT_EQ(gate(again).status, 0) << gate(again).err;
  EXPECT_EQ(gate(columns).status, 1) << gate(columns).err;
  EXPECT_THAT(gate(columns).out, HasSubstr("grew most"));
  EXPECT_THAT(gate(Recording({program("grid-rows")}, {"--cache", "L1=16K:4"})).err,
              HasSubstr("different constants"));
}

TEST(Account, CountsIntegerLanesAndSurvivesAJoin) {
  const Recording recording({program("integers")}, {"--twice"});
  const json mix = recording.kernel("mix");
  EXPECT_EQ(mix["integer_operations"], 200'000.0 * (4096 + 1024));
  EXPECT_EQ(mix["flops"], json::object());
  EXPECT_EQ(largest_modelled(mix), "instructions");
  EXPECT_THAT(recording.outcome().err, HasSubstr("GOP/s in integer vectors"));
  const TemporaryFolder folder;
  run_rafter({"report", recording.profile(), "-o", folder / "a.svg"});
  EXPECT_THAT(read_file(folder / "a.svg"), testing::AllOf(HasSubstr("Instructions/byte"),
                                                          testing::ContainsRegex(">mix:[0-9]+ ")));
}

}  // namespace
}  // namespace rafter::test
