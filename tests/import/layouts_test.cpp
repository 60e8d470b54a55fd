// Every sample describes the same work: 2e9 FLOPs and 24, 32 and 16 GB at L1, L2 and DRAM, in 0.5
// s.
#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>

#include "base/text.h"
#include "importing.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::HasSubstr;

struct Layout {
  std::string file;
  std::string knows;  // s for seconds, f for FLOPs, 1, 2 and d for the levels
};

void expect_the_work(const json& kernel, const std::string& knows) {
  const std::vector<std::tuple<char, std::string, double>> figures{{'s', "/seconds", 0.5},
                                                                   {'f', "/flops/fp64", 2e9},
                                                                   {'1', "/bytes/L1", 24e9},
                                                                   {'2', "/bytes/L2", 32e9},
                                                                   {'d', "/bytes/DRAM", 16e9}};
  for (const auto& [letter, path, value] : figures) {
    const json::json_pointer at(path);
    const json found = kernel.contains(at) ? kernel[at] : json();
    if (knows.find(letter) != std::string::npos) {
      EXPECT_THAT(found, is_near(value)) << path;
    } else {
      EXPECT_TRUE(found.is_null()) << path << " is " << found;
    }
  }
}

const std::vector<Layout> layouts{{"ncu-long.csv", "sf12d"},       {"ncu-raw.csv", "sf12d"},
                                  {"ncu-summary.csv", "sf12d"},    {"ncu-gui.csv", "sf12d"},
                                  {"ncu-text.txt", "sf12d"},       {"ncu-sections.csv", "sf12d"},
                                  {"nvprof-metrics.csv", "f12d"},  {"nvprof-metrics.txt", "f12d"},
                                  {"nvprof-summary.csv", "s"},     {"nvprof-summary.txt", "s"},
                                  {"nvprof-trace.csv", "s"},       {"nvprof-trace.txt", "s"},
                                  {"rocprof-wide.csv", "sf12d"},   {"rocprof-long.csv", "sf12d"},
                                  {"likwid-two-runs.txt", "sfd"},  {"likwid-markers.csv", "sfd"},
                                  {"likwid-own-group.txt", "sfd"}, {"sde-iform.txt", "f1"},
                                  {"sde-opcodes.txt", "f1"},       {"vtune-events.csv", "f2"},
                                  {"vtune-packages.csv", "d"},     {"vtune-summary.csv", "sfd"},
                                  {"vtune-summary.txt", "sfd"},    {"advisor-survey.csv", "sf12d"},
                                  {"perf-text.txt", "sfd"},        {"perf-intervals.csv", "sfd"},
                                  {"perf-intervals.txt", "sfd"},   {"perf-lines.json", "sfd"},
                                  {"table-wide.csv", "sf12d"},     {"table-long.csv", "sfd"}};

class Layouts : public testing::TestWithParam<Layout> {
 protected:
  static void expect_same(const std::string& text, const char* change) {
    SCOPED_TRACE(change);
    const json report = imported({text});
    EXPECT_EQ(report["kernels"].size(), imported({sample(GetParam().file)})["kernels"].size());
    expect_the_work(report["kernels"][0], GetParam().knows);
  }
};

TEST_P(Layouts, GiveTheWorkHoweverTheyWereSaved) {
  const std::string text = sample(GetParam().file);
  expect_same(text, "as written");
  expect_same("\xef\xbb\xbf" + replaced(text, "\n", "\r\n"), "from Windows");
  expect_same(replaced(text, "\n", "\n\n"), "with empty rows");
  expect_same(replaced(text + "  \n", "  ", "\u00a0 "), "from a web page");
  expect_same(text.substr(0, text.find_last_not_of('\n') + 1), "without its last line end");
  expect_same("Job 81 started, on 2 nodes\nresidual: 1,5 \"so far\n" + text +
                  "Job 81 ended, without errors\n",
              "in a job's log");
  expect_same("```\n" + text + "```\n\nsize,speed,cost\n1,2,3\n", "in a README");
  for (const std::string margin : {"> ", "    ", " 3: ", "2026-01-02T10:00:01.5Z [INFO] "})
    expect_same(replaced("\n" + text, "\n", "\n" + margin).substr(1) + "\n", margin.c_str());
  expect_the_work(imported({text, text})["kernels"][0], GetParam().knows);
}

// Some cuts leave a file that cannot be told from a whole one. None may crash, or invent work.
TEST_P(Layouts, NeverGrowWhenCutShort) {
  const std::string text = sample(GetParam().file);
  int refused = 0;
  int cuts = 0;
  for (std::size_t size = 0; size < text.size(); size += 7, ++cuts) {
    if (!refusal_of(text.substr(0, size)).empty()) {
      ++refused;
      continue;
    }
    const json kernel = imported({text.substr(0, size)})["kernels"][0];
    if (kernel["bytes"]["DRAM"].is_number()) {
      EXPECT_LE(kernel["bytes"]["DRAM"], 16.001e9) << size;
    }
  }
  EXPECT_GT(refused, cuts / 2);
}

INSTANTIATE_TEST_SUITE_P(Samples, Layouts, testing::ValuesIn(layouts),
                         [](const auto& test) { return key_of(test.param.file); });

json from_database(const std::string& sql) { return imported({database_of(sql)}); }

TEST(Rocpd, IsReadThroughItsViews) {
  const json report = from_database(sample("rocpd.sql"));
  expect_the_work(report["kernels"][0], "sf12d");
  EXPECT_EQ(report["devices"][0]["name"], "AMD Instinct MI210");
  EXPECT_ANY_THROW(from_database("CREATE TABLE other (x);"));
  EXPECT_ANY_THROW(
      from_database("CREATE VIEW kernels AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + "
                    "1 FROM n) SELECT '' name, 1 agent_abs_index, "
                    "1 dispatch_id, 1 start, 2 end, 1 grid_x, 1 grid_y, 1 grid_z, 1 workgroup_x, 1 "
                    "workgroup_y, 1 workgroup_z FROM n;"));
}

TEST(Ncu, KeepsShapesLanesCountersAndRoofs) {
  const json report = imported({sample("ncu-raw.csv")});
  const json& kernel = report["kernels"][0];
  EXPECT_EQ(
      kernel["launches"],
      json::parse(R"([{"grid": "4096x1x1", "block": "256x1x1", "count": 2, "seconds": 0.5}])"));
  EXPECT_EQ(kernel["instructions"], 2000);
  EXPECT_EQ(kernel["active_lanes"], 24);
  EXPECT_EQ(kernel["counters"]["lts__t_sectors.sum"], 1e9);
  EXPECT_EQ(kernel["counters"]["sm__cycles_elapsed.avg.per_second"], 1.5e9);
  EXPECT_EQ(kernel["origins"]["bytes.L2"]["formula"], "32 * lts__t_sectors.sum");
  EXPECT_EQ(kernel["method"]["DRAM"], "imported");
  EXPECT_EQ(report["devices"][0]["name"], "NVIDIA H100");
  EXPECT_EQ(kernel["bound"], "DRAM");
  EXPECT_THAT(kernel["headroom"], is_near(1.25));
}

TEST(Ncu, WithoutADurationHasRatesAndNoAmounts) {
  const json kernel =
      imported({replaced(sample("ncu-sections.csv"), "Duration", "Other")})["kernels"][0];
  expect_the_work(kernel, "");
  EXPECT_THAT(kernel["flops_per_second"], is_near(4e9));
  EXPECT_THAT(kernel["intensity"]["DRAM"], is_near(0.125));
}

TEST(Nersc, HasPointsWithRatesAndNoTimes) {
  const json report = imported({sample("nersc-data.txt")});
  ASSERT_EQ(report["kernels"].size(), 1);
  const json& point = report["kernels"][0];
  expect_the_work(point, "");
  EXPECT_EQ(point["intensity"], json::parse(R"({"L1": 0.0625, "HBM": 0.125})"));
  EXPECT_EQ(point["bound"], "HBM");
  EXPECT_THAT(point["headroom"], is_near(1.25));
  EXPECT_EQ(report["devices"][0]["roofs"][3]["name"], "No-FMA");
}

TEST(Unknowns, AreNeverZero) {
  for (const char* word : {"n/a", "nan", "NaN", "", "#N/A"}) {
    expect_the_work(imported({replaced(sample("ncu-long.csv"), "400,000,000", word)})["kernels"][0],
                    "s12d");
    expect_the_work(imported({replaced(sample("table-wide.csv"), ",2000000000,",
                                       fmt::format(",{},", word))})["kernels"][0],
                    "s12d");
  }
  const json perf = imported({replaced(
      sample("perf-text.txt"), "  0      cpu_core/fp_arith_inst_retired.128b_packed_double/",
      "<not counted> fp_arith_inst_retired.128b_packed_double")});
  expect_the_work(perf["total"], "sd");
  EXPECT_TRUE(perf["total"]["cycles"].is_null());
  EXPECT_TRUE(perf["total"]["bound"].is_null());
}

TEST(Tables, TakeAnySeparatorStyleCaseAndOrder) {
  for (const char* text :
       {"Kernel;Seconds;FLOPS FP64;DRAM (GB)\ntriad;0,5;2.000.000.000;16\n",
        "dram_bytes\tfp64\ttime [ms]\tKERNEL\n16\u202f000\u202f000\u202f000\t2E+09\t500\ttriad\n",
        "sep=,\nkernel, time, GFLOP fp64, bytes.DRAM,\n,ms,,MB,\ntriad, 500, 2, "
        "\"16,000.0\",\n,,,,\n",
        // Only the last number shows what the first one's point is.
        "kernel;DRAM MB;fp64;seconds\ntriad;16.000;2'000'000'000;0,50\n"}) {
    SCOPED_TRACE(text);
    expect_the_work(imported({text})["kernels"][0], "sfd");
  }
}

TEST(Tables, KeepRunsApartAndSumOnlyDifferentKernels) {
  const json wide = imported({sample("table-wide.csv")});
  EXPECT_EQ(wide["kernels"][1]["name"], "copy, large");
  EXPECT_EQ(wide["kernels"][1]["parameters"]["size"], "2000");
  EXPECT_EQ(wide["total"]["seconds"], 1.75);
  EXPECT_EQ(imported({sample("table-wide.csv") + "Total,1.75,,,,,\n"})["total"]["seconds"], 1.75);
  const json runs = imported({sample("table-long.csv")});
  EXPECT_EQ(runs["kernels"][1]["parameters"]["processes"], "4");
  EXPECT_EQ(runs["kernels"][1]["counters"]["PAPI_BR_CN"], 77);
  EXPECT_TRUE(runs["total"]["seconds"].is_null());
}

TEST(Refusals, NameTheCauseAndThePlace) {
  EXPECT_THAT(refusal_of("kernel;seconds\na;2\nb;1,234\n"),
              HasSubstr("0, line 3, column 'seconds': '1,234' is ambiguous"));
  EXPECT_THAT(refusal_of("kernel;seconds\na;1.234\n"), HasSubstr("ambiguous"));
  EXPECT_THAT(refusal_of("kernel,seconds\na,1.5\nb,\"2,5\"\nc,1.234\n"), HasSubstr("line 4"));
  EXPECT_EQ(imported({"kernel,seconds\na,1.234\n"})["total"]["seconds"], 1.234);
  EXPECT_THAT(refusal_of("kernel,seconds\na,about 2\n"),
              HasSubstr("line 2, column 'seconds': 'about 2' is not a number"));
  EXPECT_THAT(refusal_of("kernel,seconds\na,-2\n"), HasSubstr("negative"));
  EXPECT_THAT(refusal_of("kernel,seconds\na,1,5\n"), HasSubstr("3 cells"));
  EXPECT_THAT(refusal_of(" \n\n"), HasSubstr("empty"));
  EXPECT_THAT(refusal_of("Dear reader,\n"), HasSubstr("no format"));
  EXPECT_THAT(refusal_of("kernel,seconds\n" + std::string(5 << 20, 'k')),
              HasSubstr("line 2 is longer than the limit"));
  EXPECT_EQ(imported({"kernel,seconds\n" + std::string(1 << 20, 'k') + ",1\n"})["total"]["seconds"],
            1);
  const std::string launches = sample("ncu-long.csv");
  EXPECT_THAT(refusal_of(launches.substr(0, launches.rfind("\n\"1\"") + 1)),
              HasSubstr("truncated"));
  EXPECT_THAT(refusal_of("==PROF== Connected to process 1\n==ERROR== ERR_NVGPUCTRPERM\n"),
              HasSubstr("ERR_NVGPUCTRPERM"));
}

TEST(Rocprof, LosesTimesThatASpreadsheetRounded) {
  const json report =
      imported({"Dispatch_ID,Kernel_Name,SQ_WAVES,Start_Timestamp,End_Timestamp\n0,k,4,8.1097E+14,"
                "8.1098E+14\n"});
  EXPECT_TRUE(report["kernels"][0]["seconds"].is_null());
  EXPECT_THAT(warnings_of(report), Contains("damaged-times"));
}

TEST(Numbers, MeanTheSameInEveryStyle) {
  EXPECT_TRUE(rc::check([] {
    const int whole = *rc::gen::inRange(0, 2'000'000'000);
    const int cents = *rc::gen::inRange(0, 100);
    const auto [group, mark] = *rc::gen::element<std::pair<std::string, char>>(
        {",", '.'}, std::pair<std::string, char>{".", ','}, std::pair<std::string, char>{" ", ','},
        std::pair<std::string, char>{"\u2019", '.'}, std::pair<std::string, char>{"", ','});
    std::string digits = std::to_string(whole);
    for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, group);
    const json report =
        imported({fmt::format("kernel;fp64;seconds\nk;{0};{0}{1}{2:02}\n", digits, mark, cents)});
    RC_ASSERT(report["total"]["flops"]["fp64"].get<double>() == whole);
    RC_ASSERT(std::abs(report["total"]["seconds"].get<double>() - whole - cents / 100.0) < 1e-6);
  }));
}

TEST(Joins, MakeOneKernelOfSeveralFiles) {
  const json nvprof = imported(
      {sample("nvprof-metrics.csv"), sample("nvprof-summary.txt"), sample("ert-roofs.json")});
  ASSERT_EQ(nvprof["kernels"].size(), 1);
  expect_the_work(nvprof["kernels"][0], "sf12d");
  EXPECT_EQ(nvprof["kernels"][0]["origins"]["flops.fp64"]["file"], "0");
  EXPECT_EQ(nvprof["kernels"][0]["origins"]["seconds"]["file"], "1");
  EXPECT_THAT(nvprof["total"]["headroom"], is_near(1.25));
  EXPECT_EQ(nvprof["devices"][0]["spec_roofs"][0]["value"], 50e9);
  EXPECT_THAT(warnings_of(nvprof), testing::IsEmpty());

  const json intel =
      imported({sample("sde-iform.txt"), sample("vtune-packages.csv"), sample("vtune-events.csv")});
  expect_the_work(intel["total"], "f1d");
  EXPECT_EQ(intel["total"]["origins"]["bytes.DRAM"]["socket_wide"], true);
  expect_the_work(intel["kernels"][1], "f12");

  const json amd = imported(
      {sample("rocprof-roofline.csv"), sample("rocprof-sysinfo.csv"), sample("rocprof-wide.csv")});
  EXPECT_EQ(amd["devices"].size(), 1);
  EXPECT_EQ(amd["devices"][0]["units"], 104);
  EXPECT_THAT(amd["kernels"][0]["headroom"], is_near(1.25));

  // Two of four threads get 40 GB/s.
  EXPECT_THAT(imported({sample("advisor-survey.csv"),
                        sample("advisor-roofs.csv")})["kernels"][0]["headroom"],
              is_near(1.25));
}

TEST(Joins, ScaleCountsToTheLaunchesThatWereTimed) {
  const json report = imported({sample("nvprof-metrics.txt"), sample("nvprof-trace.csv")});
  EXPECT_EQ(report["kernels"][0]["calls"], 4);
  EXPECT_EQ(report["kernels"][0]["flops"]["fp64"], 4e9);
  EXPECT_THAT(warnings_of(report), Contains("scaled-launches"));
}

TEST(Joins, AddCountersThatWereSpreadOverRuns) {
  const auto run = [](const char* event) {
    return fmt::format("100,,fp_arith_inst_retired.{},5,100.00,,\n", event);
  };
  EXPECT_THAT(warnings_of(imported({run("scalar_double")})), Contains("partial-count"));
  const json both =
      imported({run("scalar_double"), run("128b_packed_double") + run("256b_packed_double")});
  EXPECT_EQ(both["total"]["flops"]["fp64"], 700);
  EXPECT_EQ(both["total"]["origins"]["flops.fp64"]["file"], "0 + 1");
  EXPECT_THAT(warnings_of(both),
              testing::Not(Contains(testing::AnyOf("partial-count", "conflict"))));

  EXPECT_EQ(imported({sample("sde-masked.txt")})["total"]["flops"]["fp64"], 4e9);
  EXPECT_EQ(imported({sample("sde-masked.txt"), sample("sde-masks.txt")})["total"]["flops"]["fp64"],
            2e9);
}

TEST(Joins, ReportConflictsAndCountNothingTwice) {
  const json report = imported({sample("table-wide.csv"), "kernel,size,fp64\ntriad,1000,3e9\n"});
  expect_the_work(report["kernels"][0], "sf12d");
  EXPECT_THAT(report["warnings"][0]["text"],
              HasSubstr("flops.fp64 of 'triad' is 2e+09 in 0 and 3e+09 in 1"));

  const std::string zen =
      replaced(sample("likwid-own-group.txt"), "SOME_NEW_EVENT", "RETIRED_SSE_AVX_FLOPS_ALL");
  EXPECT_EQ(imported({replaced(zen, "MINE", "FLOPS_DP"),
                      replaced(zen, "MINE", "FLOPS_SP")})["kernels"][0]["flops"],
            json::parse(R"({"any": 5})"));
}

TEST(Joins, KeepOtherWorkAndOtherMachinesApart) {
  const std::string runs = sample("likwid-two-runs.txt");
  const std::string second = runs.substr(runs.find("Group 1: FLOPS_DP"));
  const json turns =
      imported({replaced(runs.substr(0, runs.rfind("CPU name")), "0.5100", "2.0000") + second});
  ASSERT_EQ(turns["kernels"].size(), 2);
  expect_the_work(turns["kernels"][0], "sf");
  EXPECT_THAT(warnings_of(turns), Contains("groups-took-turns"));

  const json repeated = imported({runs + runs});
  ASSERT_EQ(repeated["kernels"].size(), 2);
  expect_the_work(repeated["kernels"][1], "sfd");

  const std::string markers = sample("likwid-markers.csv");
  EXPECT_EQ(imported({markers, replaced(markers, "Example Xeon", "Other EPYC")})["devices"].size(),
            2);
  const json mixed = imported({sample("ncu-long.csv"), sample("advisor-roofs.csv")});
  EXPECT_TRUE(mixed["kernels"][0]["headroom"].is_null());
  EXPECT_THAT(warnings_of(mixed), Contains("no-roofs"));
}

}  // namespace
}  // namespace rafter::test
