// `rafter import` as users run it, on the project's samples and on other people's real files.
#include <fmt/format.h>

#include <filesystem>
#include <regex>

#include "base/text.h"
#include "import/formats/read.h"
#include "importing.h"

namespace rafter::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

const std::string samples = RAFTER_SOURCE_DIR "/tests/import/samples/";
const std::string tools = RAFTER_BUILD_DIR "/conda";

json report_of(const std::string& profile) {
  return json::parse(run_rafter({"report", profile, "--format", "json"}).out);
}

TEST(Import, WritesAProfileThatEveryReportReads) {
  const TemporaryFolder folder;
  const Outcome outcome =
      run_rafter({"import", "-", "--machine", samples + "ert-roofs.json", "-o", folder / "p"},
                 {.input = sample("likwid-markers.csv")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("    likwid-perfctr -C 0 -g L2 -o likwid-l2.csv ./app\n"));
  const json kernel = report_of(folder / "p")["kernels"][0];
  EXPECT_EQ(kernel["joules"], 42.5);
  EXPECT_EQ(kernel["counters"]["CAS_COUNT_RD"], 2e8);
  EXPECT_EQ(kernel["origins"]["flops.fp64"]["file"], "-");
  EXPECT_THAT(run_rafter({"report", folder / "p"}).out,
              testing::ContainsRegex("triad +4.0 +0.12 +DRAM"));
  EXPECT_THAT(run_rafter({"report", folder / "p", "--format", "csv"}).out,
              HasSubstr(",2000000000,,,"));
  run_rafter({"report", folder / "p", "-o", folder / "p.svg"});
  EXPECT_THAT(read_file(folder / "p.svg"),
              testing::AllOf(HasSubstr("triad (100%)"), HasSubstr("DRAM 40 GB/s")));

  // A profile is a file of roofs too, and no other roofs are ever used.
  run_rafter({"import", samples + "table-wide.csv", "--machine", folder / "p", "-o", folder / "q"});
  EXPECT_THAT(report_of(folder / "q")["kernels"][0]["headroom"], is_near(1.25));
  run_rafter({"import", samples + "table-wide.csv", "-o", folder / "q"});
  EXPECT_THAT(report_of(folder / "q")["devices"][0]["roofs"], testing::IsEmpty());
}

TEST(Import, RefusesWithStatusTwoAndWritesNothing) {
  const TemporaryFolder folder;
  write_file(folder / "ambiguous", "kernel;seconds\nk;1,250\n");
  for (const std::vector<std::string>& arguments : std::vector<std::vector<std::string>>{
           {},
           {folder / "absent"},
           {folder.path()},
           {"/dev/null"},
           {"/dev/zero"},
           {samples + "ncu-long.csv", folder / "ambiguous"},
           {samples + "ncu-long.csv", "--from", "likwid"},
           {samples + "ncu-long.csv", "--machine", samples + "table-wide.csv"}}) {
    std::vector<std::string> words{"import", "-o", folder / "p"};
    words.insert(words.end(), arguments.begin(), arguments.end());
    EXPECT_EQ(run_rafter(words).status, 2) << words.back();
    EXPECT_FALSE(fs::exists(folder / "p"));
  }
  EXPECT_EQ(
      run_rafter({"import", folder / "ambiguous", "-o", folder / "ambiguous", "--decimal", "comma"})
          .status,
      2);
  EXPECT_EQ(
      run_rafter({"import", folder / "ambiguous", "-o", folder / "p", "--decimal", "comma"}).status,
      0);
  EXPECT_EQ(report_of(folder / "p")["total"]["seconds"], 1.25);
}

TEST(Recipes, AreShellCommandsThatEndInAnImport) {
  for (const std::string& tool : import::format_names()) {
    const std::string recipe = run_rafter({"doctor", "--recipe", tool}).out;
    EXPECT_THAT(recipe, HasSubstr("\nrafter import ")) << tool;
    EXPECT_EQ(run({"sh", "-n"}, {.input = recipe}).status, 0) << tool;
  }
}

// The metrics of Rafter's section file, with the lowest and highest compute capability of each.
std::vector<std::tuple<std::string, int, int>> section_metrics() {
  const std::string text = read_file(RAFTER_SOURCE_DIR "/data/ncu/RafterRoofline.section");
  const std::regex metric(
      R"re( Name: "([^"]+)"(?: Filter \{(?: MinArch: CC_(\d+))?(?: MaxArch: CC_(\d+))?)?)re");
  std::vector<std::tuple<std::string, int, int>> metrics;
  for (auto match = std::sregex_iterator(text.begin(), text.end(), metric);
       match != std::sregex_iterator(); ++match) {
    metrics.emplace_back((*match)[1], (*match)[2].matched ? std::stoi((*match)[2]) : 0,
                         (*match)[3].matched ? std::stoi((*match)[3]) : 999);
  }
  return metrics;
}

TEST(Recipes, SectionFileGivesAWholeRoofline) {
  std::string text = "ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n";
  for (const auto& [name, lowest, highest] : section_metrics())
    text += fmt::format("0,k,{},,{}\n", name, name.ends_with(".sum") ? 1 : 1000);
  const json report = imported({text});
  EXPECT_THAT(warnings_of(report), testing::IsEmpty());
  EXPECT_EQ(report["kernels"][0]["flops"].size(), 7);
  EXPECT_EQ(report["devices"][0]["roofs"].size(), 10);
}

TEST(NsightCompute, KnowsEachMetricOfTheSectionFile) {
  if (!fs::exists(tools + "/bin/ncu")) GTEST_SKIP() << "ncu is not installed";
  EXPECT_THAT(run({tools + "/bin/ncu", "--section-folder", RAFTER_SOURCE_DIR "/data/ncu",
                   "--list-sections"})
                  .out,
              HasSubstr("RafterRoofline"));
  for (const auto& [chip, capability] : {std::pair("tu102", 75),
                                         {"ga100", 80},
                                         {"ga102", 86},
                                         {"ad102", 89},
                                         {"gh100", 90},
                                         {"gb100", 100},
                                         {"gb202", 120}}) {
    const std::string known = run({tools + "/bin/ncu", "--query-metrics", "--chip", chip}).out;
    for (const auto& [name, lowest, highest] : section_metrics()) {
      if (capability < lowest || capability > highest) continue;
      EXPECT_TRUE(has(known, "\n" + name.substr(0, name.find('.')) + " "))
          << chip << " lacks " << name;
    }
  }
}

TEST(NsightCompute, ReadsItsOwnReports) {
  if (!fs::exists(tools + "/bin/ncu")) GTEST_SKIP() << "ncu is not installed";
  const TemporaryFolder folder;
  for (const auto& entry : fs::recursive_directory_iterator(tools + "/")) {
    if (entry.path().filename() == "addConstDouble.ncu-rep")
      fs::copy(entry.path(), folder / "report");
  }
  const RunOptions with_ncu{
      .environment = {fmt::format("PATH={}/bin:{}", tools, std::getenv("PATH"))}};
  const Outcome outcome = run_rafter({"import", folder / "report", "-o", folder / "p"}, with_ncu);
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json kernel = report_of(folder / "p")["kernels"][0];
  EXPECT_NEAR(kernel["flops"]["fp64"], 3 << 20, 0.01 * (3 << 20));  // one addition for each double
  EXPECT_EQ(kernel["bound"], "DRAM");

  write_file(folder / "cut", read_file(folder / "report").substr(0, 5000));
  EXPECT_EQ(run_rafter({"import", folder / "cut", "-o", folder / "q"}, with_ncu).status, 2);
  EXPECT_THAT(run_rafter({"import", folder / "report", "-o", folder / "q"},
                         {.environment = {"PATH=/usr/bin"}})
                  .err,
              HasSubstr("not on PATH"));
}

// The rows that an entry of expected.json is about.
std::vector<json> rows_of(const json& report, const json& entry) {
  std::vector<json> exact;
  std::vector<json> partial;
  for (const json& kernel : report["kernels"]) {
    const json& parameters = kernel["parameters"];
    if (parameters.value("group", entry.value("group", "")) != entry.value("group", "")) continue;
    if (parameters.value("id", entry.value("row_id", "")) != entry.value("row_id", "")) continue;
    if (entry.contains("row_id") && kernel["seconds"] != entry["seconds"]) continue;
    const std::string name =
        entry["kernel"].is_null() ? "[whole program]" : entry["kernel"].get<std::string>();
    if (has(kernel["name"].get<std::string>(), name))
      (kernel["name"] == name ? exact : partial).push_back(kernel);
  }
  return exact.empty() ? partial : exact;
}

void expect_entry(const json& report, const json& entry) {
  std::vector<std::pair<std::string, double>> figures;
  for (const auto& [key, path] : {std::pair("seconds", "/seconds"),
                                  {"launches", "/calls"},
                                  {"package_joules", "/joules"},
                                  {"flop_per_s", "/flops_per_second"}}) {
    if (entry.contains(key)) figures.emplace_back(path, entry[key]);
  }
  for (const std::string group : {"flops", "bytes", "intensity"}) {
    const json values = entry.value(group, json::object());
    for (const auto& [key, value] : values.items()) {
      const std::string level = key == "AI" ? report["kernels"][0]["intensity"].begin().key()
                                            : key.substr(key.find('_') + 1);
      figures.emplace_back(fmt::format("/{}/{}", group, level), value);
    }
  }
  const std::vector<json> rows = rows_of(report, entry);
  ASSERT_FALSE(rows.empty()) << entry;
  for (const auto& [path, wanted] : figures) {
    double sum = 0;
    for (const json& row : rows) sum += row.at(json::json_pointer(path)).get<double>();
    EXPECT_NEAR(sum, wanted, 0.01 * wanted) << entry["kernel"] << path;
  }
}

TEST(RealExports, GiveTheExpectedFigures) {
  const fs::path folder = RAFTER_SOURCE_DIR "/../shared/exports";
  if (!fs::exists(folder / "expected.json")) GTEST_SKIP() << "the real exports are not here";
  const json expected = json::parse(read_file(folder / "expected.json"));
  for (const auto& file : fs::recursive_directory_iterator(folder)) {
    const std::string name = file.path().lexically_relative(folder);
    if (!has(name, "/") || !file.is_regular_file()) continue;
    SCOPED_TRACE(name);
    const json report = imported({read_file(file.path())});
    const json wanted = expected.value(name, json::array());
    for (const json& entry : wanted.is_array() ? wanted : wanted.value("points", json::array()))
      expect_entry(report, entry);
    for (const char* list : {"roofs", "spec_roofs"}) {
      if (!wanted.contains(list)) continue;
      json roofs;
      for (const json& roof : report["devices"][0][list])
        roofs[roof["name"].get<std::string>()] = roof["value"];
      for (const auto& [roof, value] : wanted[list].items())
        EXPECT_THAT(roofs[roof], is_near(value.get<double>())) << roof;
    }
  }
}

}  // namespace
}  // namespace rafter::test
