// Profiles of released versions keep opening, and the newest figures are kept.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "store/store.h"
#include "support/command.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// Recorded by that version with --timeline. `triad` is called 100 times, and computes
// a[i] = b[i] + 3 * c[i] over two million doubles.
constexpr const char* version5 = RAFTER_SOURCE_DIR "/tests/profile/samples/version5.rafter";

template <class Value>
std::vector<Value> column(const store::Database& database, const std::string& sql) {
  std::vector<Value> values;
  for (store::Statement rows(database, sql); rows.next();)
    rows.read(std::tie(values.emplace_back()));
  return values;
}

TEST(Versions, FiveLosesNoRow) {
  const std::string bytes = read_file(version5);
  const store::Database before(bytes);
  ASSERT_THAT(column<int>(before, "PRAGMA user_version"), testing::ElementsAre(5));
  const store::Database after = store::database_of(store::read_profile(version5), {});
  // The tables left out hold conclusions, which are drawn anew.
  const auto tables = column<std::string>(
      before,
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('sum', 'moment', "
      "'advice')");
  EXPECT_GT(tables.size(), 30);
  for (const std::string& table : tables) {
    const auto row = column<std::string>(
        before,
        "SELECT group_concat('quote(\"' || name || '\")', ' || ') FROM pragma_table_info('" +
            table + "')");
    const std::string rows = "SELECT " + row.at(0) + " FROM " + table + " ORDER BY rowid";
    EXPECT_EQ(column<std::string>(after, rows), column<std::string>(before, rows)) << table;
  }
  EXPECT_EQ(read_file(version5), bytes);
}

TEST(Versions, FiveIsReported) {
  EXPECT_THAT(run_rafter({"report", version5}).out, HasSubstr("99%  triad:6"));
  const json report = json::parse(run_rafter({"report", version5, "--format", "json"}).out);
  const json& triad = report["kernels"][0];
  EXPECT_EQ(triad["name"], "triad");
  EXPECT_EQ(triad["calls"], 100);
  EXPECT_EQ(triad["flops"]["fp64"], 4e8);
  EXPECT_NEAR(triad["bytes"]["L1"], 4.8e9, 1e4);
  EXPECT_NEAR(triad["bytes"]["DRAM"], 6.4e9, 1e8);
  EXPECT_TRUE(triad["bytes_error"]["DRAM"].is_null());
  EXPECT_EQ(triad["bound"], "DRAM");
  EXPECT_FALSE(report["timeline"].empty());
}

TEST(Versions, FiveAnswersQueries) {
  const auto answer = [](const std::string& sql) {
    const Outcome outcome = run_rafter({"query", version5, sql, "--format", "csv"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out.substr(outcome.out.find('\n') + 1);
  };
  EXPECT_EQ(answer("SELECT name, line, trips, bound FROM hot LIMIT 1"), "triad,6,200000000,DRAM\n");
  EXPECT_EQ(answer("SELECT flops FROM total"), "400000000\n");
  EXPECT_EQ(answer("SELECT sum(flops) FROM timeline"), "400000000\n");
  EXPECT_EQ(answer("SELECT name FROM objects WHERE size = 16e6 ORDER BY name"), "a\nb\nc\n");
  EXPECT_EQ(
      answer("SELECT sum(bytes_L1) FROM kernel_objects WHERE name = 'a' AND pattern = 'unit'"),
      "1600000000\n");
  for (const std::string view : {"kernels", "mix", "advice", "devices", "roofs"})
    EXPECT_EQ(answer("SELECT count(*) > 0 FROM " + view), "1\n") << view;
}

TEST(Versions, SixKeepsEstimatesDoubtsAndVictimCaches) {
  Profile profile{
      .devices =
          {{.name = "chip",
            .caches = {{.level = Level::l2, .size_bytes = 1 << 20, .ways = 8},
                       {.level = Level::l3, .size_bytes = 1 << 25, .ways = 16, .victim = true}}}},
      .total = {.seconds = 2,
                .doubtful_seconds = 0.25,
                .bytes = {{Level::l1, 1e9}, {Level::l2, 4e8}},
                .estimates = {{Level::l2, {4e8, 1e7}}, {Level::dram, {1e8, 3e8}}}}};
  profile.kernels = {{.id = 1, .name = "f", .self = profile.total}};
  const TemporaryFolder folder;
  store::write_profile(profile, OutputFile(folder / "p"));
  EXPECT_TRUE(store::read_profile(folder / "p") == profile);
  const json total =
      json::parse(run_rafter({"report", folder / "p", "--format", "json"}).out)["total"];
  EXPECT_EQ(total["bytes_error"]["L2"], 0.025);
  EXPECT_TRUE(total["bytes"]["DRAM"].is_null());
}

}  // namespace
}  // namespace rafter::test
