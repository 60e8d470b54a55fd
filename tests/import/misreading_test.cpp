// Files that are easily read as other numbers than they hold.
#include <fmt/format.h>

#include "importing.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::HasSubstr;

json first_row(const std::string& text) { return imported({text})["kernels"][0]; }

TEST(Perf, ReadsDecimalCommasInEveryLayout) {
  const json whole = first_row(sample("perf-decimal-comma-x.csv"));
  EXPECT_THAT(whole["seconds"], is_near(1.5));
  EXPECT_EQ(whole["flops"]["any"], 3e9);
  for (
      const char* text :
      {"1499,25,msec,task-clock,1499250000,100,00,0,999,CPUs utilized\n",
       "1499,25,msec,task-clock,0,12%,1499250000,100,00,0,999,CPUs utilized\n",
       "1.500100200,S0,16,1499,25,msec,task-clock,1499250000,100,00,,\n",
       R"({"counter-value" : "1499,250000", "unit" : "msec", "event" : "task-clock", "pcnt-running" : 100,00})"}) {
    EXPECT_THAT(first_row(text)["thread_seconds"], is_near(1.49925)) << text;
  }
  EXPECT_EQ(first_row("S0,16,25,,instructions,5,100,00,,\n")["instructions"], 25);
  EXPECT_EQ(
      first_row(
          "#  time  counts unit events\n 1.000100200  12.345  instructions\n")["instructions"],
      12345);
}

TEST(Perf, LeavesOutABlockThatIsCut) {
  const json report = imported({sample("perf-one-block-cut.txt")});
  EXPECT_EQ(report["total"]["seconds"], 2);
  EXPECT_THAT(report["total"]["thread_seconds"], is_near(1.8));
  EXPECT_THAT(warnings_of(report), Contains("block-cut"));
}

TEST(Units, OfTimeAreUnderstoodOrNotUsed) {
  for (const char* text :
       {"kernel,time (\u00b5s)\na,12\n", "kernel,time [\u03bcs]\na,12\n",
        "kernel,time\na,12 \u03bcs\n", "kernel,Time (%),Total Time (microseconds)\na,60,12\n",
        "kernel,time,unit\na,12,us\n", "kernel,counter,value,unit\na,time,12,us\n",
        "| kernel | time (us) |\n|---|--:|\n| `a` | 12 |\n"}) {
    EXPECT_THAT(first_row(text)["seconds"], is_near(12e-6)) << text;
  }
  for (const char* unit : {"%", "jiffies", "\u6beb\u79d2", "min"}) {
    const json report = imported({fmt::format("kernel,time ({}),fp64\na,12,5\n", unit)});
    EXPECT_TRUE(report["kernels"][0]["seconds"].is_null()) << unit;
    EXPECT_THAT(warnings_of(report), Contains("unit-unknown")) << unit;
    EXPECT_THAT(refusal_of(fmt::format("kernel,time,DRAM\n,{},MB\na,12,5\n", unit)),
                HasSubstr("no unit of seconds"));
  }
}

TEST(Units, OfAnyClockGiveNcuItsTime) {
  const std::string text = sample("ncu-smsp-cycles.csv");
  for (const char* unit : {"smsp", "gpc", "l1tex", "lts", "dram", "sys"})
    EXPECT_THAT(first_row(replaced(text, "smsp", unit))["seconds"], is_near(2e-3)) << unit;
}

TEST(Encodings, OtherThanUtf8AreNamed) {
  std::string wide = "\xff\xfe";
  for (const char letter : sample("table-wide.csv")) wide += {letter, '\0'};
  EXPECT_THAT(refusal_of(wide), HasSubstr("UTF-16"));
  for (const char* text : {"kernel,seconds\nl\xf6sen,1\n", "kernel,time (\xb5s)\na,1\n",
                           "kernel,fp64,time (\xb5s)\na,1,1\n", "kernel;fp64\na;1\240000\n"}) {
    EXPECT_THAT(refusal_of(text), HasSubstr("Windows-1252")) << text;
  }
  EXPECT_EQ(first_row("gr\xfc\xdf dich\nkernel,seconds\nlösen,1\n")["name"], "lösen");
}

std::string likwid_group(const char* name, const char* events, const char* metrics) {
  return fmt::format(
      "CPU type:\tchip\nGroup 1: {}\n+--+\n| Event | Counter | HWThread 0 |\n+--+\n{}+--+\n"
      "+--+\n| Metric | HWThread 0 |\n+--+\n| Runtime (RDTSC) [s] | 2.0000 |\n{}+--+\n",
      name, events, metrics);
}

json known_bytes(const std::string& text) {
  const json row = first_row(text);
  json known = json::object();
  for (const auto& [level, bytes] : row["bytes"].items()) {
    if (!bytes.is_null()) known[level] = bytes;
  }
  return known;
}

TEST(Likwid, KnowsEachChipsLinesAndLevels) {
  EXPECT_EQ(first_row(sample("likwid-a64fx-mem_dp.txt"))["flops"]["fp64"], 4.1e9);
  EXPECT_EQ(known_bytes(sample("likwid-a64fx-mem_dp.txt")), json({{"DRAM", 3.84e10}}));
  EXPECT_EQ(known_bytes(sample("likwid-spr-hbm.txt")), json({{"HBM", 3.84e10}}));
  const char* memory = "| Memory bandwidth [MBytes/s] | 32.0000 |\n";
  const std::string l2 = likwid_group("L2", "| L1D_CACHE_REFILL | PMC0 | 10 |\n", "");
  EXPECT_EQ(known_bytes(l2), json({{"L2", 640}}));
  EXPECT_EQ(known_bytes(replaced(l2, "chip", "Fujitsu A64FX")), json({{"L2", 2560}}));
  EXPECT_EQ(known_bytes(likwid_group("MEM", "| L2D_CACHE_REFILL | PMC0 | 1000000 |\n", memory)),
            json({{"DRAM", 64e6}}));
  EXPECT_EQ(known_bytes(likwid_group("HBM", "| EDC_RPQ_INSERTS | EDBOX0C0 | 1000000 |\n", memory)),
            json({{"HBM", 64e6}}));
  EXPECT_EQ(known_bytes(likwid_group("MEM", "| MEM_ACCESS_RD | PMC0 | 1000000 |\n", memory)),
            json::object());
}

TEST(Likwid, LeavesOutABlockThatIsCut) {
  const std::string text = sample("likwid-spr-hbm.txt");
  const json report = imported({text.substr(0, text.find("|      CAS_COUNT_WR")) + text});
  EXPECT_EQ(report["total"]["bytes"]["HBM"], 3.84e10);
  EXPECT_THAT(warnings_of(report), Contains("block-cut"));
}

void expect_unknown(const std::string& text, const char* figure, const char* named) {
  json report = imported({text});
  EXPECT_TRUE(report["kernels"][0][json::json_pointer(figure)].is_null()) << text;
  EXPECT_THAT(report["warnings"].dump(), HasSubstr(named)) << text;
}

TEST(Absurd, FiguresAreUnknownAndTheirCountersNamed) {
  const std::string wild = sample("likwid-wild-channel.txt");
  expect_unknown(wild, "/bytes/DRAM", "CAS_COUNT_RD on MBOX4C0");
  expect_unknown(replaced(wild, "1.844674e+19", "140737488355"), "/bytes/DRAM", "MBOX4C1");
  EXPECT_EQ(first_row(wild)["instructions"], 1e9);
  expect_unknown("18446744073709551000,,unc_m_cas_count.rd,5,100.00,,\n", "/bytes/DRAM",
                 "from unc_m_cas_count.rd");
  expect_unknown(replaced(sample("ncu-smsp-cycles.csv"), "800,000,000", "281,474,976,710,000"),
                 "/bytes/DRAM", "dram__bytes.sum");
  expect_unknown("kernel,seconds,flops_fp64\na,1e-9,1e20\n", "/flops/fp64", "from flops_fp64");
  expect_unknown("kernel,time (ns)\na,18446744073709551000\n", "/seconds", "time (ns)");
  EXPECT_EQ(first_row("kernel,seconds,fp64\nlinpack,7200,1.2e22\n")["flops"]["fp64"], 1.2e22);
}

TEST(Absurd, ZerosAreUnknown) {
  expect_unknown("0,,unc_m_cas_count.rd,5,100.00,,\n0,,unc_m_cas_count.wr,5,100.00,,\n",
                 "/bytes/DRAM", "from unc_m_cas_count.rd");
  const char* dead =
      "| INSTR_RETIRED_ANY | FIXC0 | 0 |\n| RETIRED_SSE_AVX_FLOPS_ALL | PMC0 | 0 |\n";
  expect_unknown(likwid_group("FLOPS_DP", dead, ""), "/flops/fp64", "INSTR_RETIRED_ANY");
  EXPECT_EQ(first_row(replaced(likwid_group("FLOPS_DP", dead, ""), "FIXC0 | 0",
                               "FIXC0 | 9"))["flops"]["fp64"],
            0);
  expect_unknown("kernel,seconds,fp64\na,0.000,5\n", "/seconds", "zero-reading");
}

TEST(Pasted, ReportsLoseWhatALogPutAroundThem) {
  const json vtune = first_row(sample("vtune-progress-prefix.txt"));
  EXPECT_EQ(vtune["seconds"], 3);
  EXPECT_EQ(vtune["flops"]["fp32"], 6e9);
  const json table =
      imported({"\033[1mkernel,seconds\033[0m\na,2\nJob 8 ended, all well\nstep,1,0.5\n"});
  EXPECT_EQ(table["total"]["seconds"], 2);
  EXPECT_THAT(refusal_of("kernel,seconds\na,2\nhalf way\nb,1,5\nc,3\n"), HasSubstr("line 4"));
}

TEST(Pasted, RanksAreReadApart) {
  const json report =
      imported({"0:  Performance counter stats for 'a':\n1:  Performance counter stats for 'a':\n"
                "1:  200  instructions\n0:  100  instructions\n"
                "0:  1.500000000 seconds time elapsed\n1:  1.500000000 seconds time elapsed\n"});
  ASSERT_EQ(report["kernels"].size(), 2);
  for (const json& row : report["kernels"])
    EXPECT_EQ(row["instructions"], row["parameters"]["rank"] == "0" ? 100 : 200);
}

TEST(Pasted, RanksMayWriteTheirLinesInPieces) {
  const std::string text =
      "A: Performance counter stats for B: Performance counter stats for 'a':\nA:'a':\n"
      "A:  10B:  200 A:0  [1,0]<stdout>:7\nB: instructions\nA:instructionsA:\n"
      "A:  1.500000000 seconds time elapsedA:\nB:  1.500000000 seconds time elapsed\n";
  const json report =
      imported({replaced(replaced(text, "A:", "[1,0]<stderr>:"), "B:", "[1,1]<stderr>:")});
  ASSERT_EQ(report["kernels"].size(), 2);
  for (const json& row : report["kernels"])
    EXPECT_EQ(row["instructions"], row["parameters"]["rank"] == "0" ? 100 : 200);
}

TEST(Unrecognised, FilesAreToldWhatTheyLookLike) {
  for (const auto& [text, what] : {std::pair("NVIDIA Tegra Profiler Report 2025", "Nsight Systems"),
                                   {"PK\3\4", "workbook"},
                                   {"PERFILE2", "perf record"},
                                   {"Name  Self CPU %  Self CPU  CPU total %\n", "PyTorch"},
                                   {"{\"a\": 1}", "JSON"},
                                   {"routine,ticks\n", "'routine,ticks'"}}) {
    EXPECT_THAT(refusal_of(text), HasSubstr(what));
  }
}

}  // namespace
}  // namespace rafter::test
