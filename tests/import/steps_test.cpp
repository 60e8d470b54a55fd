// Where a GPU's time goes, in traces whose every microsecond is known.
#include "importing.h"
#include "made_trace.h"

namespace rafter::test {
namespace {

using nlohmann::json;

TEST(Steps, BusyTimeCountsOverlapsOnceAndIdleTimeHasCauses) {
  MadeTrace trace;
  trace.launch("a", 0, 10, 1000);
  trace.launch("ncclDevKernel_Generic", 4, 510, 800)["stream"] = 8;
  trace.event("gpu_memcpy", "Memcpy DtoD", 1210, 200)["device"] = 0;
  trace.launch("queued", 8, 1450, 550);
  trace.event("python_function", "train.py(12): step", 0, 9000);
  trace.op("aten::item", {}, 12, 1999);
  trace.event("cuda_runtime", "cudaStreamSynchronize", 14, 1996);
  trace.launch("after the wait", 2050, 2060, 40);
  trace.event("python_function", "data.py(7): load", 2060, 5000);
  trace.launch("after the load", 7100, 7110, 10);
  trace.launch("launched late", 7140, 7150, 10);
  const json report = imported({trace.text()});
  const json& device = report["devices"][0];
  EXPECT_THAT(device["busy_seconds"], is_near(2010e-6));
  EXPECT_THAT(device["idle_seconds"], is_near(5140e-6));
  for (const auto& [cause, time] :
       {std::pair("other", 40), {"sync", 60}, {"host", 5000}, {"launch", 40}})
    EXPECT_THAT(device["idle"][cause], is_near(1e-6 * time)) << cause;
  for (const auto& [work, time] :
       {std::pair("computing", 1610), {"communicating", 300}, {"copying", 100}})
    EXPECT_THAT(device["busy"][work], is_near(1e-6 * time)) << work;
  const json& places = report["gpus"][0]["idle_places"];
  EXPECT_EQ(places[0]["file"], "data.py");
  EXPECT_EQ(places[0]["line"], 7);
  EXPECT_EQ(places[1]["name"], "aten::item");
  EXPECT_EQ(places[1]["line"], 12);
  trace.root["traceEvents"].back()["ts"] = nullptr;
  EXPECT_THAT(warnings_of(imported({trace.text()})), testing::Contains("damaged-times"));
}

// Ten steps of four layers, with a launch every 30 microseconds, or every 300 in the first.
MadeTrace loop(bool is_annotated, double kernel_length) {
  MadeTrace trace;
  double time = 0;
  for (int step = 0; step < 10; ++step) {
    const double pause = step == 0 ? 300 : 30;
    if (is_annotated)
      trace.event("user_annotation", "ProfilerStep#" + std::to_string(step), time, 9 * pause);
    for (int launch = 0; launch < 9; ++launch, time += pause) {
      trace.op("aten::mm", {bf16({1024, 1024}), bf16({1024, 1024})}, time + pause - 30);
      trace.launch(launch == 8       ? "head"
                   : launch % 2 == 0 ? "up"
                                     : "down",
                   time + pause - 29.5, time + pause - 29.4, kernel_length);
    }
  }
  return trace;
}

TEST(Steps, AreFoundEitherWayWithoutTheWarmUp) {
  for (const bool is_annotated : {true, false}) {
    const json report = imported({loop(is_annotated, 6).text()});
    const json& step = report["gpus"][0]["step"];
    EXPECT_EQ(step["found_by"], is_annotated ? "annotation" : "repetition");
    EXPECT_EQ(step["count"], 9);
    EXPECT_THAT(step["seconds"], is_near(270e-6));
    EXPECT_THAT(step["busy_seconds"], is_near(54e-6));
    EXPECT_THAT(step["peak_flops_share"], is_near(2.0 * (1 << 30) / 30e-6 / 989.5e12));
    EXPECT_NEAR(advice_in(report, "launch-bound")["saves_seconds"].get<double>(), 81 * 24e-6,
                30e-6);
    EXPECT_TRUE(advice_in(report, "host-bound").is_null());
  }
  EXPECT_TRUE(advice_in(imported({loop(true, 29).text()}), "launch-bound").is_null());
}

TEST(Steps, AreNotTheLayersOfOnePass) {
  MadeTrace trace;
  for (int layer = 0; layer < 12; ++layer) trace.run("a", {}, 100, "up").run("b", {}, 100, "down");
  EXPECT_TRUE(imported({trace.run("c", {}, 100, "head").text()})["gpus"][0]["step"].is_null());
}

// Rank 2 computes for longest, so that the others wait in each all-reduce. Its clock is another.
std::string rank_trace(int rank) {
  MadeTrace trace;
  trace.root["distributedInfo"] = {{"rank", rank}, {"world_size", 4}};
  const double computing = rank == 2 ? 900 : 600;
  for (int step = 0; step < 3; ++step) {
    const double start = 1e6 * rank + 1000 * step;
    trace.op("aten::mm", {bf16({8, 8}), bf16({8, 8})}, start - 20);
    trace.launch("gemm", start - 18, start, computing);
    trace.op("record_param_comms", {}, start) = {
        {"Collective name", "allreduce"}, {"dtype", "Float"}, {"In msg nelems", 1'000'000},
        {"Out msg nelems", 1'000'000},    {"Group size", 4},  {"Process Group Name", "0"}};
    trace.event("user_annotation", "nccl:all_reduce", start + 1, 5);
    trace.launch("ncclDevKernel_AllReduce", start + 2, start + computing, 1000 - computing);
  }
  return trace.text();
}

TEST(Steps, CollectivesHaveBusBandwidthAndRanksTheirStraggler) {
  const json report = imported({rank_trace(0), rank_trace(1), rank_trace(2), rank_trace(3)});
  EXPECT_EQ(warnings_of(report), std::vector<std::string>());
  const json collective = operator_in(report, "nccl:all_reduce");
  EXPECT_THAT(collective["best_bus_bandwidth"], is_near(1.5 * 4e6 / 100e-6));
  EXPECT_THAT(collective["bus_bandwidth"], is_near(1.5 * 4e6 / 325e-6));
  EXPECT_EQ(operator_in(report, "aten::mm")["flops"]["bf16"], 12 * 1024);
  EXPECT_THAT(operator_in(report, "aten::mm")["seconds"], is_near(3 * 675e-6));
  EXPECT_THAT(report["devices"][0]["busy_seconds"], is_near(3e-3));
  const json& late = report["gpus"][2]["collectives"];
  EXPECT_EQ(late["calls_last"], late["calls"]);
  EXPECT_THAT(late["caused_seconds"], is_near(300e-6 * late["calls"].get<double>()));
  EXPECT_THAT(advice_in(report, "straggler").dump(), testing::HasSubstr("Rank 2"));
  EXPECT_FALSE(advice_in(report, "exposed-communication").is_null());
}

}  // namespace
}  // namespace rafter::test
