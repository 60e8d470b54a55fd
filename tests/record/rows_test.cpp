// Whether rows, callers and objects have the names and lines that their author knows.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <set>

#include "support/recording.h"
#include "support/shell.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

std::string rows_source(const std::string& name) {
  return RAFTER_SOURCE_DIR "/tests/programs/rows/" + name;
}

// The line that ends in that comment.
int marked_line(const std::string& file, const std::string& comment) {
  std::ifstream source(rows_source(file));
  std::string text;
  for (int line = 1; std::getline(source, text); ++line) {
    if (text.ends_with("// " + comment)) return line;
  }
  throw std::runtime_error("no line is marked " + comment);
}

double all_flops(const json& work) {
  double sum = 0;
  for (const json& flops : work["flops"]) sum += flops.get<double>();
  return sum;
}

// Of the default table, each with its kernel as "of".
std::vector<json> rows_at(const json& report, int line) {
  std::vector<json> rows;
  for (json row : report["table"]) {
    row["of"] = report["kernels"][row["kernel"].get<int>() - 1];
    if (row["of"]["line"] == line &&
        row["of"]["file"].get<std::string>().starts_with(RAFTER_SOURCE_DIR))
      rows.push_back(row);
  }
  return rows;
}

// A row with no sample is part of the one around it, so counts are asked of the kernels.
std::multiset<double> loop_flops_at(const json& report, int line, const std::string& name) {
  std::multiset<double> flops;
  for (const json& kernel : report["kernels"]) {
    if (kernel["kind"] == "loop" && kernel["line"] == line &&
        kernel["name"].get<std::string>().find(name) != std::string::npos)
      flops.insert(all_flops(kernel));
  }
  return flops;
}

json call_at(const Recording& recording, const std::string& comment) {
  for (const json& node : recording.report()["callers"]) {
    if (node["line"] == marked_line("calls.c", comment) && node["flops"].is_object()) return node;
  }
  throw std::runtime_error("no call is counted at " + comment);
}

std::string object_names(const json& report) {
  std::string names;
  for (const json& object : report["objects"])
    names += "'" + object["name"].get<std::string>() + "' ";
  return names;
}

TEST(Rows, OfLambdasAndFunctorsAreTheirOwn) {
  const Recording recording({program("lambdas")});
  for (const auto& [comment, name, flops] : {std::tuple("first", "{lambda", 2),
                                             {"second", "{lambda", 3},
                                             {"functor", "Damp::operator()", 2},
                                             {"algorithm", "{lambda", 4}}) {
    EXPECT_THAT(loop_flops_at(recording.report(), marked_line("lambdas.cpp", comment), name),
                testing::ElementsAre(flops * 1e8))
        << comment;
  }
  const std::string labels = run_rafter({"report", recording.profile(), "--all"}).out;
  EXPECT_THAT(labels, testing::AllOf(HasSubstr(" scale<double>:"), HasSubstr(" scale<float>:")));
  EXPECT_THAT(run_rafter({"compare", recording.profile(), recording.profile()}).out,
              HasSubstr("main::lambda:"));
}

TEST(Rows, OfACollapsedLoopHaveLinesOfItsFunction) {
  const Recording recording({program("collapsed")}, {}, {.environment = {"OMP_NUM_THREADS=1"}});
  const std::vector<json> loops = recording.kernels("back", "loop");
  ASSERT_FALSE(loops.empty());
  for (const json& loop : loops) EXPECT_GE(loop["line"], marked_line("collapsed.c", "collapsed"));
}

TEST(Rows, OfALibraryCallHaveItsPublicNameAndTheUsersLine) {
  for (const char* mode : {"--once", "--twice"}) {
    const Recording recording({program("calls"), "powers"}, {mode});
    const int line = marked_line("calls.c", "power");
    const std::vector<json> rows = rows_at(recording.report(), line);
    ASSERT_EQ(rows.size(), 1) << mode;
    EXPECT_EQ(rows[0]["of"]["name"], "pow");
    EXPECT_EQ(rows[0]["of"]["caller"], "powers");
    EXPECT_THAT(recording.outcome().err, HasSubstr(fmt::format("powers:{} > pow", line)));
    // The loop keeps its own work, under its own line, and nothing is counted twice.
    const auto own =
        loop_flops_at(recording.report(), marked_line("calls.c", "around a short loop"), "powers");
    ASSERT_EQ(own.size(), 1);
    const double all = all_flops(recording.report()["total"]);
    EXPECT_NEAR(all_flops(rows[0]) + *own.begin(), all, 1e-6 * all);
  }
}

TEST(Rows, OfACopyInALoopGetAdvice) {
  const Recording recording({program("calls"), "copies"});
  const json copy = recording.kernel("memcpy");
  EXPECT_EQ(copy["line"], marked_line("calls.c", "copy"));
  EXPECT_THAT(copy["advice"].dump() + recording.outcome().err,
              HasSubstr("Calls of `memcpy` in the loop"));
}

TEST(Rows, OfTheSystemsWorkAreAtTheUsersLine) {
  const Recording recording({program("calls"), "churn"});
  const std::vector<json> rows = rows_at(recording.report(), marked_line("calls.c", "release"));
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0]["of"]["name"], "free");
  EXPECT_GT(rows[0]["system_seconds"], 0);
}

TEST(Rows, OfLongCallsAreCountedByTheirLines) {
  for (const char* name : {"calls", "calls-omp"}) {
    const Recording recording({program(name), "sizes"}, {},
                              {.environment = {"OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=passive"}});
    for (const auto& [comment, rows] :
         {std::pair("large", 800), {"small", 200}, {"small again", 200}}) {
      const double flops = 200 * 200.0 * rows;
      // A team's first call or two come before its hooks.
      EXPECT_NEAR(all_flops(call_at(recording, comment)), flops,
                  (name == std::string("calls") ? 0.001 : 0.02) * flops)
          << name << " " << comment;
    }
    if (name == std::string("calls")) {
      EXPECT_EQ(call_at(recording, "large")["method"]["flops"], "counted");
    }
  }
}

TEST(Rows, OfInlinedCallsHaveEachTheirOwnPath) {
  const Recording recording({program("calls"), "inlined"});
  EXPECT_EQ(all_flops(call_at(recording, "whole")), 16e6);
  EXPECT_EQ(all_flops(call_at(recording, "half")), 8e6);
  EXPECT_THAT(
      run_rafter({"report", recording.profile(), "--format", "folded", "--measure", "flops"}).out,
      testing::ContainsRegex(fmt::format("inlined calls.c:{};relax[^;\n]* 8000000\n",
                                         marked_line("calls.c", "half"))));
}

TEST(Rows, UnderABigFrameKeepTheirCallers) {
  const Recording recording({program("calls"), "frame"}, {"--twice"});
  double under_main = 0;
  for (const json& node : recording.report()["callers"]) {
    if (node["name"] == "main" && node["seconds"].is_number())
      under_main += node["seconds"].get<double>();
  }
  EXPECT_GE(under_main, 0.9 * recording.kernel("spin")["seconds"].get<double>());
}

TEST(Rows, OfALibraryThatIsGoneHaveNamesAndCounts) {
  for (const char* place : {"file", "memory"}) {
    const TemporaryFolder folder;
    const json alpha = Recording({program("unpacking"), program("libalpha.so"), place}, {},
                                 {.folder = folder.path()})
                           .kernel("alpha");
    EXPECT_EQ(all_flops(alpha), 2e8) << place;
    EXPECT_GT(alpha["seconds"], 0) << place;
  }
}

TEST(Rows, OfGeneratedCodeHaveTheNamesOfItsMapOrDump) {
  for (const auto& [way, file] :
       {std::pair("map", "/work/my model.js"), {"dump", "/work/model.jl"}}) {
    const TemporaryFolder folder;
    const Recording recording({program("jit"), way}, {}, {.folder = folder.path()});
    std::filesystem::remove(folder.path() / recording.outcome().out);
    const json smooth = recording.kernel("smooth");
    EXPECT_EQ(all_flops(smooth), 6e7) << way;
    EXPECT_EQ(smooth["file"], file);
    EXPECT_EQ(smooth["line"], 7);
    EXPECT_GT(smooth["seconds"], 0);
    EXPECT_EQ(all_flops(recording.kernel("sum")), 3e7) << way;
    EXPECT_FALSE(recording.has_warning("no-jit-names"));
  }
  EXPECT_EQ(all_flops(Recording({program("jit")}).kernel("[generated]")), 9e7);
}

TEST(Rows, NameObjectsThroughContainersAndByTheirPointers) {
  const TemporaryFolder folder;
  write_file(folder / "model.bin", std::string(8 << 20, '\0'));
  const Recording recording({program("holders"), folder / "model.bin"}, {"--twice"});
  const std::string names = object_names(recording.report());
  for (const char* name : {"parent", "depth", "field", "source", "left.cells", "right.cells"})
    EXPECT_THAT(names, HasSubstr(fmt::format("'{}'", name)));
  std::map<std::string, json> parts;
  for (const json& object : recording.report()["objects"]) {
    if (object["kind"] == "mapped") parts[object["name"]] = object;
  }
  ASSERT_TRUE(parts.contains("keys in model.bin") && parts.contains("values in model.bin"))
      << names;
  EXPECT_EQ(parts["keys in model.bin"]["size"], 4 << 20);
  EXPECT_NEAR(parts["keys in model.bin"]["bytes"]["L1"].get<double>() /
                  parts["values in model.bin"]["bytes"]["L1"].get<double>(),
              2, 0.2);
}

class Shipped : public InAShell {
 protected:
  // After `preparation` has made ./app.
  json recorded(const std::string& preparation, const std::string& arguments = "inlined") const {
    const Outcome outcome =
        shell("set -e; " + preparation + "; rafter record -- ./app " + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return report();
  }

  // The loop of `relax`, which is inlined twice.
  void expect_lines(const std::string& preparation) const {
    const int line = marked_line("calls.c", "inlined loop");
    double flops = 0;
    for (const double each : loop_flops_at(recorded(preparation), line, "relax")) flops += each;
    EXPECT_EQ(flops, 24e6) << preparation;
  }

  const std::string copy = "cp " + program("calls") + " app; ";
  const std::string split = copy + "objcopy --only-keep-debug app app.debug; strip app; ";
};

TEST_F(Shipped, DebugInformationIsReadInEachForm) {
  expect_lines(copy + "objcopy --compress-debug-sections=zstd app");
  expect_lines(split + "objcopy --add-gnu-debuglink=app.debug app");
  expect_lines("cc -O2 -g -gsplit-dwarf -o app " + rows_source("calls.c") + " -lm");
  expect_lines(split +
               "id=$(readelf -n app | sed -n 's/.*Build ID: //p'); mkdir -p server/buildid/$id; "
               "mv app.debug server/buildid/$id/debuginfo; "
               "export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache");
}

TEST_F(Shipped, WithoutDebugInformationOneLineSaysHowToGetIt) {
  recorded(copy + "strip -g app", "frame");
  EXPECT_THAT(warning("no-debug-info"), HasSubstr("of app has no source lines. Build it with -g"));
}

TEST_F(Shipped, RustHasItsOwnLoopsInBothManglings) {
  if (shell("command -v rustc").status != 0) GTEST_SKIP() << "rustc is not installed";
  for (const char* mangling : {"", "-C symbol-mangling-version=v0"}) {
    const json profile =
        recorded(fmt::format("rustc -O -g {} -o app {}", mangling, rows_source("generic.rs")), "");
    for (const char* name : {"field::Grid<f64>::relax", "field::Grid<f32>::relax"}) {
      EXPECT_THAT(loop_flops_at(profile, marked_line("generic.rs", "generic"), name),
                  testing::ElementsAre(2e8))
          << name << mangling;
    }
    EXPECT_THAT(loop_flops_at(profile, marked_line("generic.rs", "chain"), "dot"),
                testing::ElementsAre(2e8));
    EXPECT_THAT(object_names(profile), testing::AllOf(HasSubstr("'wide'"), HasSubstr("'other'")));
    EXPECT_THAT(profile["kernels"].dump(), testing::Not(HasSubstr("-march")));
  }
}

}  // namespace
}  // namespace rafter::test
