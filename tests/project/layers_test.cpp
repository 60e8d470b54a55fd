#include <gmock/gmock.h>

#include "support/command.h"

namespace rafter::test {
namespace {

Outcome check_include(const std::string& layer, const std::string& header) {
  const TemporaryFolder sources;
  std::filesystem::create_directory(sources / layer);
  write_file(sources / (layer + "/a.cpp"), "#include \"" + header + "\"\n");
  return run({RAFTER_SOURCE_DIR "/scripts/check_layers", sources.path()});
}

TEST(Layers, AnIncludeAlongTheArrowsPasses) {
  EXPECT_EQ(check_include("report", "analysis/bound.h").status, 0);
}

TEST(Layers, AnIncludeAgainstTheArrowsIsNamed) {
  const Outcome outcome = check_include("runtime", "base/error.h");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::HasSubstr("runtime/a.cpp:1: runtime may not include base"));
}

TEST(Layers, FoldersThatIncludeEachOtherAreNamed) {
  const TemporaryFolder sources;
  std::filesystem::create_directories(sources / "report/page");
  write_file(sources / "report/a.cpp", "#include \"report/page/b.h\"\n");
  write_file(sources / "report/page/b.h", "#include \"report/c.h\"\n");
  const Outcome outcome = run({RAFTER_SOURCE_DIR "/scripts/check_layers", sources.path()});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::HasSubstr("report/page"));
}

TEST(Layers, ZydisOutsideAnX86FolderIsNamed) {
  EXPECT_THAT(check_include("isa", "isa/Zydis/Zydis.h").err, testing::HasSubstr("isa/a.cpp"));
}

}  // namespace
}  // namespace rafter::test
