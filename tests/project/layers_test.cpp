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

}  // namespace
}  // namespace rafter::test
