// SQL views and recipes.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "analysis/advice/advice.h"
#include "store/database.h"
#include "support/command.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Query : public testing::Test {
 protected:
  void SetUp() override {
    write_file(folder_ / "table",
               "kernel,seconds,flops_fp64,bytes_L1,bytes_DRAM,instructions\n=fast,1,8e9,4e9,1e9,"
               "5e9\nslow,3,3e9,6e9,,9e9\n");
    ASSERT_EQ(run_rafter({"import", folder_ / "table", "-o", folder_ / "p"}).status, 0);
  }
  Outcome query(const std::string& sql, const std::string& format = "csv") const {
    return run_rafter({"query", folder_ / "p", sql, "--format", format},
                      {.folder = folder_.path()});
  }
  Outcome recipe(const std::string& text) const {
    write_file(folder_ / "r.toml", text);
    return run_rafter(
        {"report", folder_ / "p", "--recipe", folder_ / "r.toml", "--format", "json"});
  }

  TemporaryFolder folder_;
};

TEST_F(Query, ReadsTheViewsThatTheFileItselfHas) {
  EXPECT_EQ(query("SELECT name, flops_per_second, bytes_DRAM FROM hot").out,
            "name,flops_per_second,bytes_DRAM\nslow,1000000000,\n'=fast,8000000000,1000000000\n");
  EXPECT_EQ(json::parse(query("SELECT -seconds AS s FROM total;", "json").out),
            json::parse(R"([{"s": -4}])"));
  const store::Database file(read_file(folder_ / "p"));
  sqlite3_db_config(file.handle(), SQLITE_DBCONFIG_ENABLE_VIEW, 1, nullptr);
  store::Statement sum(file, "SELECT sum(self_seconds) FROM kernels");
  double seconds = 0;
  sum.next();
  sum.read(std::tie(seconds));
  EXPECT_EQ(seconds, 4);
}

TEST_F(Query, HasEachColumnInTheManual) {
  const std::string manual = read_file(RAFTER_SOURCE_DIR "/docs/sql.md");
  for (const std::string view :
       {"kernels", "hot", "total", "objects", "kernel_objects", "timeline", "advice", "counters",
        "parameters", "mix", "roofs", "devices", "warnings"}) {
    std::istringstream header(query("SELECT * FROM " + view + " LIMIT 0").out);
    int columns = 0;
    for (std::string column; std::getline(header, column, ','); ++columns)
      EXPECT_THAT(manual, HasSubstr("`" + column.substr(0, column.find('\n')) + "`")) << view;
    EXPECT_GT(columns, 1) << view;
  }
}

TEST_F(Query, CanOnlyReadAndMustEnd) {
  for (const char* sql :
       {"DELETE FROM kernel", "ATTACH 'made' AS other", "VACUUM INTO 'made'",
        "PRAGMA query_only = 0", "SELECT load_extension('made')", "SELECT 1; SELECT 2", "",
        "SELECT nope FROM hot",
        "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT x FROM n",
        "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT count(*) FROM n"}) {
    EXPECT_EQ(query(sql).status, 2) << sql;
  }
  EXPECT_FALSE(std::filesystem::exists(folder_ / "made"));
}

TEST_F(Query, RecipesDeriveFilterAndKeepTheirOrder) {
  const json items = json::parse(
      recipe("filter = 'twice > 2'\n[metrics]\nrate = 'flops / bytes_L1'\ntwice = '2 * "
             "rate'\n[[chart]]\nkind = 'bar'\ny = 'rate'\n[[table]]\ncolumns = ['twice']\n")
          .out)["items"];
  EXPECT_EQ(items[0]["kind"], "bar");
  EXPECT_EQ(items[1]["rows"], json::parse(R"([{"twice": 4}])"));
  for (const char* name : {"instruction-roofline", "cache-reuse", "potential"}) {
    const Outcome outcome =
        run_rafter({"report", folder_ / "p", "--recipe", name, "-o", folder_ / "a.svg"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
  }
}

TEST_F(Query, RecipesNameTheLineOfAMistake) {
  for (const char* text :
       {"[metrics]\na = 'seconds'\nb = 'secnds'\n", "\n[[table]]\ncolums = ['name']\n",
        "\n[[table]]\nsql = 'DROP TABLE kernel'\n", "\n\ntitle = \n",
        "\n[[chart]]\nkind = 'pie'\n"}) {
    const Outcome outcome = recipe(text);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("r.toml, line 3: ")) << text;
  }
}

TEST(Size, BoundsAKernelWhoseLaunchesAreSmall) {
  Profile profile{
      .devices = {{.kind = DeviceKind::gpu,
                   .roofs = {{"DRAM", RoofKind::bandwidth, {}, Level::dram, {}, 0, 0, 1e12}},
                   .saturation_bytes = 5e6}}};
  profile.kernels = {{.id = 1,
                      .kind = KernelKind::gpu,
                      .calls = 1000,
                      .self = {.seconds = 3e-3, .bytes = {{Level::dram, 1e8}}}}};
  EXPECT_EQ(analysis::examine(profile).rows[0].verdict.bound, analysis::Bound::size);
  EXPECT_EQ(analysis::advise(profile, analysis::examine(profile)).at(0).id, "too-small");
  profile.kernels[0].calls = 10;
  EXPECT_NE(analysis::examine(profile).rows[0].verdict.bound, analysis::Bound::size);
}

}  // namespace
}  // namespace rafter::test
