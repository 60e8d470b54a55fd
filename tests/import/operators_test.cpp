// Operators' work from their shapes, and the advice that follows from it.
#include "importing.h"
#include "made_trace.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

json one_call(const std::string& name, const std::vector<Operand>& inputs,
              const std::string& kernel = "kernel") {
  return operator_in(imported({MadeTrace().run(name, inputs, 100, kernel).text()}), name);
}

TEST(Operators, AreRowsByShapeAndTheirTimeCountsOnce) {
  MadeTrace trace;
  for (const long rows : {4096, 4096, 2048})
    trace.run("aten::mm", {bf16({rows, 1024}), bf16({1024, 4096})});
  trace.run("mine::blur", {f32({8})}).launch("kernel", 500, 600, 100);
  const json report = imported({trace.text()});
  const json product = operator_in(report, "aten::mm");
  EXPECT_EQ(product["shapes"], "bf16[4096,1024], bf16[1024,4096]");
  EXPECT_EQ(product["calls"], 2);
  EXPECT_EQ(product["flops"]["bf16"], 2 * 2L * 4096 * 1024 * 4096);
  EXPECT_EQ(product["bytes"]["DRAM"], 2 * 2 * (2 * 4096 * 1024 + 4096 * 4096));
  EXPECT_EQ(product["method"]["flops"], "modelled");
  EXPECT_THAT(product["headroom"], is_near(1e-4 * 989.5e12 / (2.0 * 4096 * 1024 * 4096)));
  EXPECT_EQ(report["devices"][0]["roofs"][0]["source"], "data sheet");
  EXPECT_TRUE(operator_in(report, "mine::blur")["flops"].is_null());
  EXPECT_THAT(report["devices"][0]["unknown_work"]["formula"], is_near(0.2));
  EXPECT_THAT(report["devices"][0]["unknown_work"]["operator"], is_near(0.2));
  double seconds = 0;
  for (const json& row : report["table"]) seconds += row["seconds"].get<double>();
  EXPECT_THAT(json(seconds), is_near(5e-4));
  EXPECT_THAT(report["total"]["seconds"], is_near(5e-4));
  EXPECT_THAT(report["operators"][0]["gpu_seconds"], is_near(3e-4));
}

TEST(Operators, AttentionCountsThePairsThatItsMaskLeaves) {
  const auto flash = [](const std::vector<long>& q, const std::vector<long>& k,
                        const Operand& starts, const char* longest, const char* causal) {
    return one_call("aten::_flash_attention_forward",
                    {bf16(q), bf16(k), bf16(k), starts, starts, scalar(longest), scalar(longest),
                     scalar("0."), scalar(causal)});
  };
  EXPECT_EQ(flash({2, 10, 8, 16}, {2, 10, 8, 16}, {}, "10", "False")["flops"]["bf16"],
            2 * 8 * 100 * 4 * 16);
  const json grouped = flash({2, 10, 8, 16}, {2, 10, 2, 16}, {}, "10", "True");
  EXPECT_EQ(grouped["flops"]["bf16"], 2 * 8 * 55 * 4 * 16);
  EXPECT_EQ(grouped["bytes"]["DRAM"], 2 * (2 * 2560 + 2 * 640));
  EXPECT_EQ(flash({1, 2, 1, 16}, {1, 10, 1, 16}, {}, "10", "True")["flops"]["bf16"], 19 * 4 * 16);
  EXPECT_EQ(flash({20, 8, 16}, {20, 8, 16}, {"int", {3}}, "10", "True")["flops"], grouped["flops"]);
  EXPECT_EQ(flash({17, 8, 16}, {17, 8, 16}, {"int", {3}}, "10", "True")["lacks"], "values");
  EXPECT_EQ(flash({2, 10, 8, 16}, {2, 10, 8, 16}, {}, "10", "")["lacks"], "shapes");
  const auto paged = [](long sequences) {
    const Operand q = bf16({sequences, 8, 16});
    const Operand cache = bf16({9999, 2, 16, 16});
    return one_call("_C::paged_attention_v1",
                    {q, q, cache, cache, scalar("2"), {}, {}, {}, scalar("16"), scalar("100")});
  };
  EXPECT_EQ(paged(1)["bytes"]["DRAM"], 2 * (2 * 128 + 2 * 100 * 2 * 16));
  EXPECT_EQ(paged(4)["lacks"], "values");
}

TEST(Operators, OtherKindsHaveTheirLeastBytes) {
  const json sum = one_call("aten::add_", {bf16({6, 10}), f32({10}), scalar("1")});
  EXPECT_EQ(sum["bytes"]["DRAM"], 120 + 40 + 240);
  EXPECT_EQ(sum["flops"]["fp32"], 60);
  EXPECT_EQ(one_call("aten::mul", {bf16({60}), {"double"}})["bytes"]["DRAM"], 248);
  EXPECT_EQ(one_call("aten::sum", {f32({6, 10}), scalar("[-1]")})["bytes"]["DRAM"], 4 * 66);
  const json convolution = one_call("aten::cudnn_convolution",
                                    {f32({2, 6, 9, 9}), f32({4, 3, 3, 3}), scalar("[1, 1]"),
                                     scalar("[2, 2]"), scalar("[1, 1]"), scalar("2")},
                                    "xmma_fprop_tf32");
  EXPECT_EQ(convolution["flops"]["tf32"], 2 * 2 * 25 * 108);
  EXPECT_EQ(one_call("aten::cudnn_convolution",
                     {f32({2, 6, 9, 9}), f32({4, 3, 3, 3}), {}, {}, {}})["lacks"],
            "shapes");
  const json compiled = one_call("triton_poi_fused_0", {f32({1000}), f32({50}), scalar("50")});
  EXPECT_EQ(compiled["bytes"]["DRAM"], 400);
  EXPECT_TRUE(compiled["flops"].is_null());
  MadeTrace trace;
  trace.op("aten::cat", {{"TensorList"}}, 0)["Input Dims"][0] = json::parse("[[2, 3], [4, 3]]");
  trace.launch("CatArrayBatchedCopy<OpaqueType<2u>, 4>", 2, 10, 5);
  trace.op("aten::neg", {f32({100, 10})}, 20)["Input Strides"] = json::parse("[[0, 1]]");
  trace.launch("neg", 22, 30, 5);
  const json report = imported({trace.text()});
  EXPECT_EQ(operator_in(report, "aten::cat")["bytes"]["DRAM"], 72);
  EXPECT_EQ(operator_in(report, "aten::neg")["bytes"]["DRAM"], 4040);
}

TEST(Operators, ThatAreNestedCountOnce) {
  MadeTrace trace;
  trace.op("aiter::gemm_a16w16", {bf16({8, 8}), bf16({8, 8})}, 0, 30);
  trace.launch("pad", 2, 10, 5);
  trace.op("aten::mm", {bf16({8, 8}), bf16({8, 8})}, 10);
  trace.launch("gemm", 12, 20, 7);
  const json report = imported({trace.text()});
  EXPECT_EQ(operator_in(report, "aiter::gemm_a16w16")["lacks"], "nested");
  EXPECT_THAT(operator_in(report, "aiter::gemm_a16w16")["seconds"], is_near(5e-6));
  EXPECT_EQ(operator_in(report, "aten::mm")["flops"]["bf16"], 1024);
}

TEST(Operators, OfAGraphComeFromItsCapture) {
  const auto captured = [](long rows) {
    MadeTrace capture;
    capture.event("cuda_runtime", "hipStreamBeginCapture", 0, 1);
    capture.op("aten::mm", {bf16({rows, 8}), bf16({8, 8})}, 10);
    capture.event("cuda_runtime", "hipLaunchKernel", 12, 2)["kernel"] = "gemm";
    capture.event("cuda_runtime", "hipStreamEndCapture", 30, 1);
    return capture.text();
  };
  MadeTrace replays;
  for (const int replay : {1, 2, 3}) {
    replays.event("cuda_runtime", "hipGraphLaunch", 100 * replay, 5)["correlation"] = replay;
    replays.event("kernel", "gemm", 100 * replay + 9, 20) = {{"correlation", replay},
                                                             {"device", 0}};
  }
  EXPECT_EQ(operator_in(imported({captured(8), replays.text()}), "aten::mm")["flops"]["bf16"],
            3 * 1024);
  EXPECT_EQ(imported({replays.text(), captured(8), captured(16)})["operators"], json::array());
  const std::string nameless = replaced(captured(8), "\"kernel\"", "\"other\"");
  EXPECT_EQ(operator_in(imported({nameless, replays.text()}), "aten::mm")["calls"], 3);
  EXPECT_THAT(refusal_of(captured(8)), HasSubstr("capture of a graph"));
}

TEST(Operators, TakeMeasuredCountsWhereTheirKernelsHaveThem) {
  MadeTrace trace;
  trace.run("aten::mm", {f32({8, 8}), f32({8, 8})}, 100, "gemm");
  const json product = operator_in(
      imported({trace.text(), "kernel,flops_fp32,bytes_DRAM\ngemm,2000,5000\n"}), "aten::mm");
  EXPECT_EQ(product["flops"]["fp32"], 2000);
  EXPECT_EQ(product["bytes"]["DRAM"], 5000);
  EXPECT_EQ(product["method"]["flops"], "imported");
}

TEST(Operators, GetAdviceThatTheirMendedTwinsDoNot) {
  const auto product = [](const std::string& id, const Operand& a, const Operand& b,
                          double length) {
    return advice_in(imported({MadeTrace().run("aten::mm", {a, b}, length).text()}), id);
  };
  EXPECT_GT(
      product("misaligned-shape", bf16({4096, 1024}), bf16({1024, 50257}), 4000)["saves_seconds"],
      3e-3);
  EXPECT_TRUE(product("misaligned-shape", bf16({4095, 1024}), bf16({1024, 50304}), 4000).is_null());
  EXPECT_GT(product("fp32-products", f32({4096, 4096}), f32({4096, 4096}), 2700)["saves_seconds"],
            2e-3);
  EXPECT_TRUE(product("fp32-products", bf16({4096, 4096}), bf16({4096, 4096}), 2700).is_null());
  EXPECT_THAT(product("small-batch", bf16({8, 8192}), bf16({8192, 8192}), 50).dump(),
              HasSubstr("takes 295"));
  EXPECT_TRUE(product("small-batch", bf16({512, 8192}), bf16({8192, 8192}), 90).is_null());
  const auto chain = [](long second) {
    return advice_in(imported({MadeTrace()
                                   .run("aten::exp", {f32({1 << 20})})
                                   .run("aten::neg", {f32({second})})
                                   .text()}),
                     "fuse-elementwise");
  };
  EXPECT_THAT(chain(1 << 20)["saves_seconds"], is_near(1e-4));
  EXPECT_TRUE(chain(1 << 19).is_null());
}

TEST(Operators, TakeTheUsersFormulasAndCompareAcrossCards) {
  const TemporaryFolder folder;
  const auto with_table = [&](const std::string& flops) {
    write_file(folder / "own.toml", "[blur]\noperators = [\"mine::blur(x, radius)\"]\nflops = \"" +
                                        flops + "\"\nreads = \"bytes(x)\"\n");
    return run_rafter({"import", folder / "a.json", "-o", folder / "a"},
                      {.environment = {"RAFTER_OPERATORS=" + folder / "own.toml"}});
  };
  const std::vector<Operand> images{bf16({2, 6, 9, 9}), bf16({4, 6, 3, 3})};
  const Operand ones = scalar("[1, 1]");
  write_file(folder / "a.json",
             MadeTrace()
                 .run("mine::blur", {f32({100}), scalar("3")})
                 .run("aten::cudnn_convolution", {images[0], images[1], ones, ones, ones}, 100)
                 .text());
  write_file(folder / "b.json",
             MadeTrace("AMD Instinct MI300X")
                 .run("aten::miopen_convolution", {images[0], images[1], {}, ones, ones, ones}, 40)
                 .text());
  EXPECT_THAT(with_table("n(y)").err, HasSubstr("'flops' of [blur]: no argument is called 'y'"));
  EXPECT_EQ(with_table("2 * (n(x)").status, 2);
  EXPECT_EQ(with_table("n(x) * (2 * radius + 1)").status, 0);
  const json report = json::parse(run_rafter({"report", folder / "a", "--format", "json"}).out);
  EXPECT_EQ(operator_in(report, "mine::blur")["flops"]["fp32"], 700);
  run_rafter({"import", folder / "b.json", "-o", folder / "b"});
  EXPECT_THAT(run_rafter({"compare", folder / "a", folder / "b"}).out,
              testing::ContainsRegex("aten::cudnn_convolution[^\n]* 100 us +40 us +2.50"));
}

TEST(Operators, TakeADataSheetOnlyForTheWholeCard) {
  const auto roofs = [](const char* name, int units) {
    MadeTrace trace(name);
    trace.root["deviceProperties"][0].update({{"numSms", units}, {"totalGlobalMem", 192L << 30}});
    const json all = imported({trace.run("aten::neg", {f32({8})}).text()})["devices"][0]["roofs"];
    return all.empty() ? json() : all.back()["value"];
  };
  EXPECT_EQ(roofs("NVIDIA H200 NVL", 132), 4.8e12);
  EXPECT_EQ(roofs("", 304), 5.3e12);
  EXPECT_EQ(roofs("AMD Instinct MI300X", 38), json());
  EXPECT_EQ(roofs("Made-up GPU", 304), json());
}

}  // namespace
}  // namespace rafter::test
