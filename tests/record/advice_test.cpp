// Each piece of advice, on a slow example and on its mended twin.
#include <gmock/gmock.h>

#include <thread>

#include "support/recording.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

// Null if no kernel has it.
json advice_called(const Recording& recording, const std::string& id) {
  for (const json& kernel : recording.report()["kernels"]) {
    for (const json& advice : kernel["advice"]) {
      if (advice["id"] == id) return advice;
    }
  }
  return {};
}

std::string line_of(const json& advice) {
  return run({"sed", "-n", advice["line"].dump() + "p", advice["file"]}).out;
}

struct Example {
  std::string id;
  json object;
  std::string says;
  std::string name;  // of its program, if that is not the id
  std::string argument;
};

class Advice : public testing::TestWithParam<Example> {};

TEST(IntegerDivision, GetsAdviceWhereTheDividerIsTheCause) {
  const Recording slow({program("advice-integer-division")});
  if (slow.kernel("kernel")["account"].value("divider", 0.0) <
      0.6 * slow.kernel("kernel")["seconds"].get<double>())
    GTEST_SKIP() << "this processor's table does not have the divider for its limit";
  const json advice = advice_called(slow, "divide-bound");
  ASSERT_FALSE(advice.is_null()) << slow.outcome().err;
  EXPECT_THAT(advice["text"].get<std::string>(), HasSubstr("Integer divisions"));
  EXPECT_EQ(advice_called(Recording({program("advice-integer-division-mended")}), "divide-bound"),
            json());
}

TEST_P(Advice, GoesToTheSlowExampleAndNotToItsTwin) {
  const Example& example = GetParam();
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "the examples need AVX2";
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "the examples need two CPUs";
  const auto record = [&](const std::string& ending) {
    std::vector command{
        program("advice-" + (example.name.empty() ? example.id : example.name) + ending)};
    if (!example.argument.empty()) command.push_back(example.argument);
    return Recording(command);
  };
  const Recording slow = record("");
  const json advice = advice_called(slow, example.id);
  ASSERT_FALSE(advice.is_null()) << slow.outcome().err;
  EXPECT_EQ(advice["object"], example.object);
  EXPECT_THAT(advice["text"].get<std::string>(), HasSubstr(example.says));
  EXPECT_THAT(line_of(advice),
              testing::ContainsRegex(example.object.is_null()
                                         ? "for \\(|kernel"
                                         : "for \\(|" + example.object.get<std::string>()));
  const double seconds = slow.report()["total"]["seconds"];
  EXPECT_THAT(advice["saves_seconds"].get<double>(),
              testing::AllOf(testing::Gt(0.05 * seconds), testing::Le(seconds)));
  EXPECT_THAT(slow.report()["fix_first"].dump(), HasSubstr(example.id));
  EXPECT_THAT(slow.outcome().err, HasSubstr("Fix first"));
  EXPECT_EQ(advice_called(record("-mended"), example.id), json());
}

INSTANTIATE_TEST_SUITE_P(
    Each, Advice,
    testing::Values(
        Example{"build-flags", {}, "-O0"},
        Example{"build-flags", {}, "-march=native", "old-instructions"},
        Example{"not-vectorised", {}, "scalar"}, Example{"narrow-vectors", {}, "128-bit"},
        Example{"no-fma", {}, "-ffp-contract"}, Example{"divide-bound", {}, "reciprocal"},
        Example{"strided-access", "b", "stride of 7232 bytes"},
        Example{"conflict-misses", "grid", "4096 bytes"},
        Example{"needs-blocking", "state", "16 times"},
        Example{"write-allocate", "out", "streaming stores"},
        Example{"latency-bound", "nodes", "wait"}, Example{"false-sharing", "counts", "same lines"},
        Example{"false-sharing", "pair", "same lines", "", "fields"},
        Example{"imbalance", {}, "One of 2 threads"},
        Example{"allocation-churn", "scratch", "20 times"},
        Example{"allocation-churn", "scratch", "10000000 times", "", "small"},
        Example{"fuse-temporaries", "squares", "read just once"}),
    [](const auto& each) {
      std::string name = each.param.id + each.param.name + each.param.argument;
      std::ranges::replace(name, '-', '_');
      return name;
    });

TEST(FixFirst, SaysWhyALoopIsScalar) {
  const Recording recording({program("obstacles")}, {"--cache", "L3=16M"});
  for (const auto& [name, reason] : {std::pair("reduction", "a reduction"),
                                     {"dependence", "a dependence"},
                                     {"brief", "too short"}}) {
    EXPECT_THAT(recording.kernel(name)["advice"].dump(), HasSubstr(reason)) << name;
  }
  EXPECT_THAT(recording.kernel("sparse")["advice"].dump(), Not(HasSubstr("not-vectorised")));
}

TEST(FixFirst, LeavesTheInstructionsOfAStreamAlone) {
  const Recording recording({program("memory"), "triad", "20000000", "8"});
  const json triad = recording.kernel("triad");
  EXPECT_EQ(triad["bound"], "DRAM");
  for (const json& advice : triad["advice"]) EXPECT_EQ(advice["id"], "write-allocate");
}

}  // namespace
}  // namespace rafter::test
