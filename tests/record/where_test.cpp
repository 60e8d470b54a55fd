// Regions, callers and Python lines.
#include <gmock/gmock.h>

#include "support/recording.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using Words = std::vector<std::string>;

double flops_of(const json& work) { return work["flops"].value("fp64", 0.0); }

class Regions : public testing::TestWithParam<Words> {
 protected:
  static Words with(const std::string& region) {
    Words flags = GetParam();
    flags.insert(flags.end(), {"--region", region});
    return flags;
  }
};

TEST_P(Regions, NestAndCoverTheirWorkers) {
  const Recording recording({program("regions"), "nested"}, GetParam());
  const json outer = recording.kernel("outer", "region");
  const json inner = recording.kernel("inner", "region");
  EXPECT_EQ(flops_of(inner), 3 * 35e6);
  EXPECT_EQ(flops_of(outer), 3 * 55e6);
  EXPECT_EQ(inner["parent"], outer["id"]);
  EXPECT_EQ(inner["calls"], 3);
  EXPECT_GT(inner["seconds"], 0);
  EXPECT_GT(outer["seconds"], inner["seconds"]);
  EXPECT_FALSE(recording.has_warning("unbalanced-markers"));
}

TEST_P(Regions, LimitTheProfile) {
  EXPECT_EQ(flops_of(Recording({program("regions"), "nested"}, with("inner")).report()["total"]),
            3 * 35e6);
  const Recording function({program("regions"), "nested"}, with("step"));
  EXPECT_EQ(flops_of(function.report()["total"]), 3 * 32e6);
  EXPECT_GT(function.report()["total"]["seconds"], 0);
  EXPECT_TRUE(
      Recording({program("regions"), "nested"}, with("absent")).has_warning("nothing-selected"));
}

TEST_P(Regions, ThatAreShortHaveARateAndNoMarkersInTheTable) {
  const Recording recording({program("regions"), "short"}, GetParam());
  const json region = recording.kernel("short", "region");
  EXPECT_EQ(flops_of(region), 64 * 3e6);
  EXPECT_FALSE(region["bound"].is_null());
  // Markers are calls into the C library. The loader's time is that of starting up.
  double elsewhere = 0;
  for (const json& row : recording.report()["kernels"]) {
    if (row["kind"] == "function" && row["module"] == "libc.so.6")
      elsewhere += row["seconds"].get<double>();
  }
  EXPECT_LT(elsewhere, 0.15 * recording.report()["total"]["seconds"].get<double>());
}

TEST_P(Regions, ComeFromLikwidMarkers) {
  const Recording recording({program("regions"), "likwid"}, GetParam());
  EXPECT_EQ(flops_of(recording.kernel("first", "region")), 20e6);
  EXPECT_EQ(flops_of(recording.kernel("second", "region")), 40e6);
  EXPECT_TRUE(recording.kernel("second", "region")["parent"].is_null());
}

TEST_P(Regions, ThatDoNotBalanceAreNamed) {
  const Recording recording({program("regions"), "unbalanced"}, GetParam());
  EXPECT_TRUE(recording.has_warning("unbalanced-markers"));
  EXPECT_THAT(recording.report()["warnings"].dump(),
              testing::AllOf(HasSubstr("'stray'"), HasSubstr("'forgotten'")));
}

TEST_P(Regions, WorkFromFortran) {
  const Recording recording({program("fortran")}, GetParam());
  EXPECT_EQ(flops_of(recording.kernel("relaxation", "region")), 1e8);
  EXPECT_EQ(flops_of(recording.kernel("physics::relax", "loop")), 1e8);
}

INSTANTIATE_TEST_SUITE_P(Modes, Regions, testing::Values(Words(), Words{"--twice"}),
                         [](const auto& each) { return each.param.empty() ? "default" : "twice"; });

TEST(Selection, FindsOperatorsAndDestructors) {
  for (const auto& [name, millions] : {std::pair("Matrix::Matrix", 2),
                                       {"Matrix::~Matrix", 3},
                                       {"solver::Matrix::operator()", 4},
                                       {"Matrix<int>::operator*=", 5},
                                       {"operator[]", 6},
                                       {"Matrix::operator<<", 7},
                                       {"Matrix::operator<", 8}}) {
    const Recording recording({program("regions"), "operators"}, {"--region", name});
    EXPECT_EQ(flops_of(recording.report()["total"]), 1e6 * millions) << name;
  }
}

TEST(Stretch, KeepsOnlyTheChosenSeconds) {
  const Recording recording({program("times"), "shares"}, {"--skip", "0.1", "--duration", "0.3"});
  EXPECT_EQ(recording.outcome().status, 0);
  EXPECT_THAT(recording.outcome().err, testing::HasSubstr("a window from 0.1"));
  EXPECT_TRUE(recording.kernels("thirty", "function").empty());
  const double all = flops_of(Recording({program("times"), "shares"}).kernel("sixty"));
  EXPECT_THAT(flops_of(recording.kernel("sixty")),
              testing::AllOf(testing::Gt(0), testing::Lt(0.9 * all)));
}

// The FLOPs of the call paths at a line of a function, or at all of its lines.
double flops_under(const Recording& recording, const std::string& name, int line = 0) {
  double flops = 0;
  for (const json& node : recording.report()["callers"]) {
    if (node["name"] == name && (line == 0 || node["line"] == line) && node["flops"].is_object())
      flops += flops_of(node);
  }
  return flops;
}

TEST(Callers, ShareARoutinesWork) {
  for (const Words& flags : {Words(), Words{"--twice"}}) {
    const Recording recording({program("times"), "callers"}, flags);
    EXPECT_NEAR(flops_under(recording, "three_quarters"), 150e6, 25e6);
    EXPECT_NEAR(flops_under(recording, "one_quarter"), 50e6, 25e6);
    EXPECT_THAT(run_rafter({"report", recording.profile(), "--format", "folded"}).out,
                testing::ContainsRegex("main times.c:[0-9]+;three_quarters "
                                       "times.c:[0-9]+;add_in_routine times.c:[0-9]+;add "));
  }
}

TEST(Callers, LeadFromBlasWorkersToTheUsersLine) {
  const Recording recording({program("dgemm")}, {}, {.environment = {"OPENBLAS_NUM_THREADS=2"}});
  EXPECT_GT(flops_under(recording, "main", 11), 0.9 * flops_of(recording.report()["total"]));
}

TEST(Callers, LeadFromOpenmpWorkersToTheirRegion) {
  EXPECT_NEAR(flops_under(Recording({program("loops")}), "main"), 240e6, 5e6);
}

TEST(Python, LinesAndMarkersGetTheirFlops) {
  const TemporaryFolder folder;
  write_file(folder / "größe.py",
             "import numpy, rafter\n"
             "a = numpy.ones((1200, 1200))\n"
             "def größer():\n"
             "    for i in range(6): a @ a\n"
             "größer()\n"
             "with rafter.region('small'):\n"
             "    for i in range(2): a @ a\n");
  const Recording recording({"/usr/bin/python3", "-B", folder / "größe.py"}, {},
                            {.environment = {"PYTHONPATH=" RAFTER_SOURCE_DIR "/include"}});
  const double product = 2 * 1200.0 * 1200 * 1200;
  EXPECT_NEAR(flops_under(recording, "größer", 4), 6 * product, 0.5 * product);
  EXPECT_NEAR(flops_under(recording, "<module>", 7), 2 * product, 0.5 * product);
  EXPECT_NEAR(flops_of(recording.kernel("small", "region")), 2 * product, 0.02 * product);
  EXPECT_THAT(recording.outcome().err, HasSubstr("%  größer:4 "));
}

}  // namespace
}  // namespace rafter::test
