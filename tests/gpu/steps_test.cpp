// What one run tells without counters, on the mock.
#include <gmock/gmock.h>

#include "support/recording.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::EndsWith;
using testing::HasSubstr;

class OnTheMockInOneRun : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(program("mock-steps")))
      GTEST_SKIP() << "this needs the headers of CUPTI and of NVIDIA's libraries";
  }
  static Recording recorded(const std::vector<std::string>& command,
                            const std::vector<std::string>& flags = {},
                            std::vector<std::string> environment = {}) {
    environment.emplace_back("LD_LIBRARY_PATH=" RAFTER_BUILD_DIR "/programs/mock");
    return Recording(command, flags, {.environment = environment});
  }
  static Recording of_steps(const std::string& what) {
    return recorded({program("mock-steps"), what});
  }

  static int line_with(const std::string& text) {
    const std::string source = read_file(RAFTER_SOURCE_DIR "/tests/gpu/mock/steps.cpp");
    return 1 + static_cast<int>(std::ranges::count(source.substr(0, source.find(text)), '\n'));
  }
};

TEST_F(OnTheMockInOneRun, LibraryCallsAreOperatorsHoweverTheyAreBound) {
  for (const char* name : {"mock-steps", "mock-steps-bound"}) {
    const Recording recording = recorded({program(name), "libraries"});
    EXPECT_EQ(recording.outcome().status, 0);
    const json plain = recording.kernel("cublasDgemm", "operator");
    EXPECT_EQ(plain["flops"]["fp64"], 2 * 10 * 20 * 30);
    EXPECT_EQ(plain["bytes"]["DRAM"], 8 * (300 + 600 + 200));
    EXPECT_EQ(plain["method"]["flops"], "modelled");
    EXPECT_NEAR(plain["seconds"].get<double>(), 1e-4, 1e-8);
    EXPECT_EQ(plain["line"], line_with("2 * cublasDgemm"));
    const json batched = recording.kernel("cublasGemmStridedBatchedEx", "operator");
    EXPECT_EQ(batched["flops"]["fp16"], 2 * 5 * 64 * 32 * 16);
    EXPECT_EQ(batched["bytes"]["DRAM"], 2 * (1024 + 5 * 512 + 2 * 5 * 2048));
    EXPECT_EQ(recording.kernel("cublasLtMatmul", "operator")["flops"]["tf32"], 2 * 4 * 16 * 8);
    const json fft = recording.kernel("cufftExecR2C", "operator");
    EXPECT_EQ(fft["flops"]["fp32"], 2.5 * 1024 * 10);
    EXPECT_EQ(fft["bytes"]["DRAM"], 4 * 1024 + 8 * 16 * 33);
  }
}

TEST_F(OnTheMockInOneRun, CollectivesHaveSizesAndPeerCopiesRows) {
  const Recording recording = of_steps("collectives");
  EXPECT_EQ(recording.outcome().status, 0);
  EXPECT_NEAR(recording.kernel("ncclAllReduce", "operator")["bus_bandwidth"].get<double>(),
              1.5 * 4e6 / 1e-4, 1e7);
  EXPECT_EQ(recording.kernel("ncclAllGather", "operator")["message_bytes"], 8000);
  EXPECT_TRUE(recording.kernel("ncclGroupEnd", "operator")["bus_bandwidth"].is_null());
  EXPECT_EQ(recording.kernel("[copy between devices]", "gpu")["counters"]["bytes"], 4096);
}

TEST_F(OnTheMockInOneRun, AGraphsKernelsLeadToTheirCapture) {
  const Recording recording = of_steps("graph");
  const json product = recording.kernel("cublasDgemm", "operator");
  EXPECT_EQ(product["calls"], 7);
  EXPECT_EQ(product["flops"]["fp64"], 7 * 2 * 10 * 20 * 30);
  EXPECT_EQ(product["line"], line_with("2 * cublasDgemm"));
  EXPECT_THAT(run_rafter({"report", recording.profile(), "--format", "folded"}).out,
              HasSubstr("multiply"));
}

TEST_F(OnTheMockInOneRun, IdleTimeHasCausesAndLines) {
  const json gpu = of_steps("waits").report()["gpus"][0];
  EXPECT_EQ(gpu["step"]["found_by"], "annotation");
  std::set<std::pair<std::string, int>> places;
  for (const json& place : gpu["idle_places"]) places.emplace(place["cause"], place["line"]);
  EXPECT_TRUE(places.contains({"host", line_with("\"forward\"")})) << gpu;
  EXPECT_TRUE(places.contains({"sync", line_with("  mock_synchronise()")})) << gpu;
}

TEST_F(OnTheMockInOneRun, TheProgramsOwnProfilerGetsCupti) {
  const Recording recording = of_steps("profiler");
  EXPECT_EQ(recording.outcome().out, run({program("mock-steps"), "profiler"}).out);
  EXPECT_EQ(recording.outcome().out, "status 0, 2 callbacks\n");
  EXPECT_TRUE(recording.has_warning("gpu-yielded"));
  EXPECT_EQ(recording.kernel("before", "gpu")["calls"], 1);
}

TEST_F(OnTheMockInOneRun, ASliceOrAHiddenBoardIsNotTheBoard) {
  const json slice = of_steps("slice").report()["devices"][1];
  EXPECT_THAT(slice["name"].get<std::string>(), EndsWith("MIG"));
  EXPECT_EQ(slice["roofs"], json::array());
  EXPECT_EQ(of_steps("hidden").report()["devices"][1]["name"], "NVIDIA RTX A2000");
}

TEST_F(OnTheMockInOneRun, RanksMergeByOperator) {
  const TemporaryFolder folder;
  for (const char* rank : {"PMI_RANK=0", "PMI_RANK=1"}) {
    run_rafter({"record", "-o", folder / "%r", "--", program("mock-steps"), "libraries"},
               {.environment = {rank, "PMI_SIZE=2",
                                "LD_LIBRARY_PATH=" RAFTER_BUILD_DIR "/programs/mock"}});
  }
  const Recording job = Recording::merged({folder / "0", folder / "1"});
  const json product = job.kernel("cublasDgemm", "operator");
  EXPECT_EQ(product["flops"]["fp64"], 2 * 2 * 10 * 20 * 30);
  EXPECT_EQ(product["launched"][0]["kernel"], job.kernel("dgemm", "gpu")["id"]);
  EXPECT_EQ(job.report()["gpus"][1]["rank"], 1);
}

TEST_F(OnTheMockInOneRun, PyTorchGivesItsShapesAndItsCounterAgrees) {
  const char* python = std::getenv("RAFTER_TORCH_PYTHON");
  if (python == nullptr) GTEST_SKIP() << "RAFTER_TORCH_PYTHON names no Python that has PyTorch";
  const Recording recording =
      recorded({python, RAFTER_SOURCE_DIR "/tests/gpu/mock/operators.py"}, {"--pass", "time"});
  json modelled = json::array();
  for (const json& row : recording.report()["kernels"]) {
    if (row["kind"] == "operator" && row["name"] != "aten::cat")
      modelled.push_back({row["name"], row["flops"]["bf16"]});
  }
  EXPECT_EQ(modelled, json::parse(recording.outcome().out));
  EXPECT_EQ(recording.kernel("aten::mm", "operator")["shapes"], "bf16[3,5], bf16[5,7]");
  EXPECT_EQ(recording.kernel("aten::cat", "operator")["bytes"]["DRAM"], 2 * 2 * 18);
}

}  // namespace
}  // namespace rafter::test
