// Which row code goes to: cold code, code that is replaced, and code that only looks like waiting.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/recording.h"

namespace rafter::test {
namespace {

using nlohmann::json;

void expect_folded(const Recording& recording) {
  const json& total = recording.report()["total"];
  const double calls = 6002;
  EXPECT_EQ(total["instructions"], calls + 3 + 6000 * 4 + 2 + 30'000'002);
  EXPECT_EQ(total["bytes"]["L1"], calls * 8 + 6000 * 26 + 2 * 8 + 40'000'000);
  EXPECT_EQ(recording.kernel("counts_down", "loop")["trips"], 10'000'000);
  EXPECT_EQ(recording.kernel("adds_once")["flops"]["fp64"], 1);

  int rows = 0;
  for (const json& kernel : recording.report()["kernels"]) {
    if (!kernel["name"].get<std::string>().starts_with("small_")) continue;
    ++rows;
    EXPECT_EQ(kernel["calls"], 1);
    EXPECT_EQ(kernel["instructions"], 4);
    EXPECT_EQ(kernel["bytes"]["L1"], 26);
  }
  EXPECT_THAT(rows, testing::AllOf(testing::Gt(1900), testing::Lt(2500)));
  EXPECT_EQ(recording.kernel("[cold functions]")["instructions"], (6000 - rows) * 4);
  EXPECT_EQ(recording.kernel("[cold functions]")["bytes"]["L1"], (6000 - rows) * 26);
}

TEST(Code, ThatIsColdSharesARowAndKeepsItsCounts) {
  expect_folded(Recording({program("many-functions")}, {"--once"}));
  expect_folded(Recording({program("many-functions")}, {"--pass", "traffic"}));
}

TEST(Code, OfASmallProgramKeepsEveryRow) {
  const Recording recording({program("lookups"), "1000000"}, {"--once"});
  EXPECT_THAT(recording.kernels("[cold functions]", "function"), testing::IsEmpty());
  EXPECT_EQ(recording.kernel("_start")["calls"], 1);
}

TEST(Code, ThatSearchesAHashTableIsWork) {
  const Recording recording({program("lookups"), "3000000"}, {"--once"});
  EXPECT_EQ(recording.kernel("find")["calls"], 3'000'000);
  // An array's address, a head, four keys with their links, the flag, and the return address.
  EXPECT_EQ(recording.kernel("find")["bytes"]["L1"], 3'000'000 * 8 * (2 + 4 * 2 + 2));
  EXPECT_EQ(recording.report()["total"]["waiting_seconds"], 0);
}

TEST(Code, OfALibraryThatReplacesAnotherHasItsOwnCounts) {
  for (const std::string copy : {"cp --remove-destination", "cp"}) {
    const TemporaryFolder folder;
    const std::string path = folder / "library.so";
    const auto install = [&](const char* name) {
      return fmt::format("{} {} {}", copy, program(name), path);
    };
    const Recording recording({program("reload"), path, install("libalpha.so"), "alpha",
                               "300000000", install("libbravo.so"), "bravo", "1000"},
                              {"--once"});
    ASSERT_EQ(recording.outcome().status, 0) << recording.outcome().err;
    EXPECT_EQ(recording.kernel("alpha")["flops"]["fp64"], 300'000'000) << copy;
    EXPECT_EQ(recording.kernel("bravo")["flops"]["fp64"], 1000) << copy;
  }
}

TEST(Code, KeepsALoopOfStepsApartFromTheSharedOneInIt) {
  for (const char* name : {"stepping", "stepping-omp"}) {
    std::vector<int> lines;
    const Recording recording({program(name)});
    for (const auto& loop : recording.kernels("main", "loop")) lines.push_back(loop["line"]);
    EXPECT_EQ(lines, (std::vector{8, 10})) << name;
  }
}

}  // namespace
}  // namespace rafter::test
