// Variables and call paths, in the machine code that nvcc makes of traced.cu.
#include <gmock/gmock.h>

#include "base/text.h"
#include "sass/blame.h"
#include "support/command.h"

namespace rafter::test {
namespace {

using testing::UnorderedElementsAre;

const std::string cuda_tools = RAFTER_BUILD_DIR "/conda/bin";

class Tracing : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(image_) || !std::filesystem::exists(cuda_tools + "/cuobjdump"))
      GTEST_SKIP() << "this needs nvcc and cuobjdump";
  }

  // With no GPU to count them, an instruction runs once, or a hundred times in a loop.
  sass::Explanation explain(const std::string& kernel) const {
    const std::string text = run({cuda_tools + "/cuobjdump", "-sass", "-fun", kernel, image_},
                                 {.environment = {"PATH=" + cuda_tools}})
                                 .out;
    sass::Listing listing;
    for (const std::string_view line : words_of(text, "\n")) {
      if (has(line, ";") && has(line, "*/"))
        listing.instructions.push_back(
            {std::string(line.substr(line.find("*/") + 2)), 1, 32, 32, 1});
    }
    for (std::size_t end = 0; end < listing.instructions.size(); ++end) {
      const sass::Instruction branch = sass::parse(listing.instructions[end].text);
      if (branch.opcode != "BRA" || !branch.is_guarded || !branch.target()) continue;
      for (std::size_t at = *branch.target() / 16; at <= end; ++at)
        listing.instructions[at] = {listing.instructions[at].text, 100, 3200, 3200, 1};
    }
    const std::string path = RAFTER_SOURCE_DIR "/tests/gpu/traced.cu";
    sass::Sources sources;
    std::istringstream source(read_file(path));
    for (std::string line; std::getline(source, line);) sources[path].push_back(line);
    return sass::explain(listing, sass::find_kernels(read_file(image_), {kernel}).at(kernel),
                         sources);
  }

  std::map<std::string, ObjectUse> uses_in(const std::string& kernel) const {
    std::map<std::string, ObjectUse> uses;
    for (const auto& [variable, use] : explain(kernel).variables) uses[variable.name] = use;
    return uses;
  }

 private:
  const std::string image_ =
      RAFTER_BUILD_DIR "/programs/traced-" + std::to_string(GetParam()) + ".cubin";
};

auto names(auto... all) { return UnorderedElementsAre(testing::Key(all)...); }

TEST_P(Tracing, FollowsPointersInStructs) {
  auto uses = uses_in("_Z10in_structs9ParticlesPKS_f");
  EXPECT_THAT(uses, names("near.velocity", "near.position", "far", "far.position"));
  EXPECT_EQ(uses["near.position"].stored_bytes, 128);
  EXPECT_EQ(uses["far.position"].loaded_bytes, 128);
  EXPECT_GT(uses["near.position"].device.blame_share, 0.3);
  EXPECT_EQ(uses["far"].device.blame_share, 0);
}

TEST_P(Tracing, TellsAnIndexFromWhatItIndexes) {
  auto uses = uses_in("_Z6gatherPfPKfPKili");
  EXPECT_THAT(uses, names("out", "values", "index", "weights"));
  for (const char* name : {"values", "index", "weights"})
    EXPECT_EQ(uses[name].loaded_bytes, uses["out"].stored_bytes) << name;
  EXPECT_EQ(uses["out"].device.accumulated_bytes, 0);
}

TEST_P(Tracing, PartsSharedArraysOnOneLine) {
  auto uses = uses_in("_Z7productPfPKfS1_i");
  EXPECT_THAT(uses, names("a", "b", "c", "left", "right"));
  for (const char* name : {"left", "right"})
    EXPECT_EQ(uses[name].loaded_bytes, 16 * uses[name].stored_bytes) << name;
  EXPECT_GT(uses["c"].device.blame_share, uses["left"].device.blame_share);
}

TEST_P(Tracing, GoesThroughCallsAndInlinedFunctions) {
  EXPECT_THAT(uses_in("_Z7callingPfPKfi"), names("norms", "rows"));
  std::set<std::string> paths;
  double all = 0;
  for (const auto& [frames, share] : explain("_Z7callingPfPKfi").paths) {
    std::string path;
    for (const symbols::Frame& frame : frames)
      path += frame.name.substr(0, frame.name.find('(')) + ";";
    paths.insert(path);
    all += share;
  }
  EXPECT_THAT(paths, UnorderedElementsAre("calling;", "calling;norm;", "calling;norm;squared;"));
  EXPECT_NEAR(all, 1, 1e-9);
}

TEST_P(Tracing, SeesAccumulationUniformReadsAndLocalArrays) {
  auto uses = uses_in("_Z12accumulatingPfPKfS1_PKii");
  EXPECT_THAT(uses, names("y", "matrix", "x", "keys", "bins"));
  EXPECT_GT(uses["y"].device.accumulated_bytes, 0.9 * uses["y"].stored_bytes);
  EXPECT_EQ(uses["x"].device.uniform_bytes, uses["x"].loaded_bytes);
  EXPECT_EQ(uses["matrix"].device.uniform_bytes, 0);
}

INSTANTIATE_TEST_SUITE_P(Chips, Tracing, testing::Values(80, 90, 100),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace rafter::test
