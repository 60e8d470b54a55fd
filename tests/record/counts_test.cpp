// FLOPs, bytes and instructions against what is known, and against other tools.
#include <gmock/gmock.h>

#include <sstream>

#include "support/recording.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using Words = std::vector<std::string>;

bool processor_has(const std::string& flag) {
  return read_file("/proc/cpuinfo").find(" " + flag + " ") != std::string::npos;
}

double number_after(const std::string& text, const std::string& label) {
  return std::stod(text.substr(text.find(label) + label.size()));
}

struct KnownWork {
  std::string name;
  std::string needs;
  std::map<std::string, double> flops;  // each for one trip
  double bytes;
  double instructions;
  double bytes_per_call;
  double instructions_per_call;
};

void PrintTo(const KnownWork& work, std::ostream* out) { *out << work.name; }

class Assembly : public testing::TestWithParam<KnownWork> {};

TEST_P(Assembly, IsCountedExactly) {
  const KnownWork& work = GetParam();
  if (!processor_has(work.needs)) GTEST_SKIP() << "this processor has no " << work.needs;
  if (run({program("known-work"), work.name, "1"}).status == 2)
    GTEST_SKIP() << "the kernel withholds the tiles";
  for (const auto& [threads, flags] :
       {std::pair(1, Words{}), {4, {}}, {4, {"--stress", "short-bursts"}}, {4, {"--twice"}}}) {
    const json kernel =
        Recording({program("known-work"), work.name, std::to_string(threads)}, flags)
            .kernel(work.name);
    const double calls = 10 * threads;
    EXPECT_EQ(kernel["calls"], calls);
    EXPECT_EQ(kernel["threads"], threads);
    EXPECT_EQ(kernel["instructions"],
              calls * (1000 * work.instructions + work.instructions_per_call));
    EXPECT_EQ(kernel["bytes"]["L1"], calls * (1000 * work.bytes + work.bytes_per_call));
    for (const auto& [precision, flops] : work.flops)
      EXPECT_EQ(kernel["flops"][precision], calls * 1000 * flops);
    for (const auto& [precision, flops] : kernel["flops"].items())
      EXPECT_TRUE(flops == 0 || work.flops.contains(precision));
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, Assembly,
    testing::Values(
        KnownWork{"legacy", "sse2", {{"fp64", 3}, {"fp32", 4}, {"x87", 1}}, 64, 13, 8, 1},
        KnownWork{"strings", "sse2", {}, 1609, 13, 8, 3},
        KnownWork{"avx2", "avx2", {{"fp64", 8}}, 64, 6, 8, 3},
        KnownWork{"avx512", "avx512f", {{"fp64", 6}, {"fp32", 4}}, 48, 6, 8, 4},
        KnownWork{"tiles", "amx_bf16", {{"bf16", 16384}}, 1024, 4, 83, 7}),
    [](const auto& each) { return each.param.name; });

TEST(Counts, MatchLikwidBench) {
  for (const std::string name : {"stream", "copy", "load", "peakflops"}) {
    const Recording recording({"likwid-bench", "-t", name, "-i", "2000", "-w", "N:960kB:1"},
                              {"--once"});
    const std::string& printed = recording.outcome().out;
    ASSERT_EQ(recording.outcome().status, 0) << recording.outcome().err;
    // Debian strips it, so the kernel is the function that did the most.
    const json kernel = std::ranges::max(recording.report()["kernels"], {}, [](const json& row) {
      return row["kind"] == "function" && row["instructions"].is_number()
                 ? row["instructions"].get<double>()
                 : 0;
    });
    const double flops = number_after(printed, "Number of Flops:");
    const double bytes = number_after(printed, "Data volume (Byte):");
    EXPECT_NEAR(kernel["flops"].value("fp64", 0.0), flops, 0.001 * flops) << name;
    EXPECT_NEAR(kernel["bytes"]["L1"], bytes, 0.001 * bytes) << name;
  }
}

void expect_matrix_products(const Words& command) {
  const Recording recording(command, {}, {.environment = {"OPENBLAS_NUM_THREADS=2"}});
  const double flops = 3 * 2 * 1500.0 * 1500 * 1500;
  EXPECT_NEAR(recording.report()["total"]["flops"]["fp64"], flops, 0.01 * flops);
  EXPECT_FALSE(recording.has_warning("passes-disagree"));
  EXPECT_GT(recording.report()["total"]["headroom"], 1);
}

TEST(Counts, OfAMatrixProductFromC) { expect_matrix_products({program("dgemm")}); }

TEST(Counts, OfAMatrixProductFromNumpy) {
  expect_matrix_products({"/usr/bin/python3", "-c",
                          "import numpy\na = numpy.ones((1500, 1500))\nfor i in range(3): a @ a"});
}

double bytes_an_element(const std::string& kernel, long elements, int rounds,
                        const std::string& level) {
  const Recording recording(
      {program("memory"), kernel, std::to_string(elements), std::to_string(rounds)},
      {"--cache", "L1=32K:8,L2=1M:16,L3=8M:16"});
  return recording.kernel(kernel)["bytes"][level].get<double>() /
         static_cast<double>(elements * rounds);
}

TEST(Traffic, OfATriad) {
  EXPECT_NEAR(bytes_an_element("triad", 8'000'000, 10, "L1"), 24, 0.001);
  for (const char* level : {"L2", "L3", "DRAM"})
    EXPECT_NEAR(bytes_an_element("triad", 8'000'000, 10, level), 32, 0.3) << level;
  EXPECT_NEAR(bytes_an_element("streaming", 8'000'000, 10, "DRAM"), 24, 0.3);
  EXPECT_NEAR(bytes_an_element("triad", 16'384, 5000, "L2"), 32, 0.3);
  EXPECT_LT(bytes_an_element("triad", 16'384, 5000, "DRAM"), 0.01);
}

TEST(Traffic, OfRecordsThatUseOnlySomeSets) {
  EXPECT_NEAR(bytes_an_element("records", 8'000'000, 100, "DRAM"), 6, 0.3);
}

TEST(Traffic, OfFlushedLinesComesFromMemory) {
  EXPECT_NEAR(bytes_an_element("flushed", 2048, 20'000, "DRAM"), 8, 0.4);
}

TEST(Traffic, OfSampledSetsIsThatOfAll) {
  for (const Words& arguments : {Words{"strided", "4000000", "1000"},
                                 {"columns", "4194304", "6"},
                                 {"scattered", "3000000", "4"}}) {
    const Words command{program("memory"), arguments[0], arguments[1], arguments[2]};
    const Words caches{"--cache", "L1=32K:8,L2=1M:16,L3=16M:16"};
    const auto kernel = [&](const char* mode) {
      return Recording(command, {caches[0], caches[1], "--no-objects", mode}).kernel(arguments[0]);
    };
    const json all = kernel("--all-sets")["bytes"];
    const json sampled = kernel("--pass=traffic")["bytes"];
    const json in_bursts = kernel("--once");
    for (const char* level : {"L2", "L3", "DRAM"}) {
      EXPECT_NEAR(sampled[level], all[level], 0.05 * all[level].get<double>())
          << arguments[0] << " at " << level;
      const double bytes = in_bursts["bytes"][level];
      EXPECT_NEAR(bytes, all[level],
                  std::max(0.1, in_bursts["bytes_error"][level].get<double>()) * bytes)
          << arguments[0] << " in bursts at " << level;
    }
  }
}

// The sums of each event over a function's lines, from a file of Callgrind's or Cachegrind's.
std::vector<double> events_of(const std::string& function, const std::string& file) {
  std::istringstream lines(read_file(file));
  std::vector<double> sums(9);
  bool inside = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("fn=")) inside = line == "fn=" + function;
    if (!inside || line.empty() || std::isalpha(line[0]) != 0) continue;
    std::istringstream fields(line.substr(line.find(' ')));
    double value = 0;
    for (double& sum : sums) sum += fields >> value ? value : 0;
  }
  return sums;
}

TEST(Valgrind, CountsTheSameInstructionsAndMisses) {
  const TemporaryFolder folder;
  for (const std::string name : {"triad", "columns", "scattered"}) {
    const Words command{program("memory"), name, "1048576", "8"};
    const auto events = [&](Words tool) {
      tool.insert(tool.end(), command.begin(), command.end());
      EXPECT_EQ(run(tool).status, 0);
      return events_of(name, folder / "out");
    };
    const json kernel =
        Recording(command, {"--all-sets", "--no-objects", "--cache", "L1=32K:8,L2=2M:16"})
            .kernel(name);
    EXPECT_EQ(kernel["instructions"],
              events({"valgrind", "--tool=callgrind", "--compress-strings=no",
                      "--callgrind-out-file=" + folder / "out"})[0]);
    // Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw. Cachegrind has no write-backs, so they are added
    // here.
    const std::vector<double> misses =
        events({"valgrind", "--tool=cachegrind", "--D1=32768,8,64", "--LL=2097152,16,64",
                "--cachegrind-out-file=" + folder / "out"});
    for (const auto& [level, reads, writes] :
         {std::tuple("L2", misses[4], misses[7]), {"L3", misses[5], misses[8]}}) {
      // `scattered` writes every line that it misses, but for the eighth of a line that it streams.
      const double write_backs = name == "scattered" ? reads - 1048576 : writes;
      const double bytes = 64 * (reads + writes + write_backs);
      EXPECT_NEAR(kernel["bytes"][level], bytes, 0.05 * bytes) << name << " at " << level;
    }
  }
}

int line_marked(const std::string& mark) {
  const std::string source = read_file(RAFTER_SOURCE_DIR "/tests/programs/loops.cpp");
  return 1 +
         static_cast<int>(std::ranges::count(source.substr(0, source.find("// " + mark)), '\n'));
}

TEST(Attribution, GivesEachSourceLoopOneRowAtItsLine) {
  const Recording recording({program("loops")});
  std::map<int, json> loops;
  for (const json& kernel : recording.report()["kernels"]) {
    if (kernel["kind"] != "loop" ||
        kernel["name"].get<std::string>().find("mesh::") == std::string::npos)
      continue;
    EXPECT_TRUE(loops.emplace(kernel["line"], kernel).second) << kernel["line"];
  }
  ASSERT_EQ(loops.size(), 3);
  EXPECT_EQ(loops[line_marked("vectorised")]["flops"]["fp64"], 30 * 999'999 * 4);
  EXPECT_EQ(loops[line_marked("vectorised")]["calls"], 30);
  EXPECT_EQ(loops[line_marked("parallel")]["flops"]["fp64"], 30 * 1000 * 1000 * 4);
  EXPECT_EQ(loops[line_marked("parallel")]["threads"], 2);
  EXPECT_EQ(loops[line_marked("nested")]["calls"], 30 * 1000);
  EXPECT_EQ(loops[line_marked("nested")]["parent"], loops[line_marked("parallel")]["id"]);
  EXPECT_EQ(recording.kernel("cells", "loop")["line"], line_marked("ends in a call"));
  EXPECT_FALSE(recording.kernels("mesh::weight", "inlined").empty());
}

TEST(Attribution, ReadsASeparateDebugFileAndNamesStrippedCode) {
  const TemporaryFolder folder;
  const std::string copy = folder / "memory";
  ASSERT_EQ(run({"objcopy", "--only-keep-debug", program("memory"), copy + ".debug"}).status, 0);
  ASSERT_EQ(run({"objcopy", "--strip-all", "--add-gnu-debuglink=" + copy + ".debug",
                 program("memory"), copy})
                .status,
            0);
  EXPECT_EQ(Recording({copy, "triad", "1000", "100"}).kernel("triad", "loop")["flops"]["fp64"],
            200'000);
  std::filesystem::remove(copy + ".debug");
  const Recording stripped({copy, "triad", "1000", "100"});
  EXPECT_EQ(std::ranges::count_if(
                stripped.report()["kernels"],
                [](const json& kernel) {
                  return kernel["kind"] == "function" &&
                         kernel["name"].get<std::string>().starts_with("memory+0x") &&
                         kernel["calls"] == 100 && kernel["flops"].value("fp64", 0) == 200'000;
                }),
            1);
}

}  // namespace
}  // namespace rafter::test
