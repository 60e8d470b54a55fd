// The formats that have GPU kernels' times and no counters. In each, `blur` takes 3 ms.
#include "importing.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::HasSubstr;
using testing::Not;

json expect_blur(const std::string& text, int calls, std::size_t kernels = 1) {
  SCOPED_TRACE(text.substr(0, 200));
  json report = imported({text});
  EXPECT_EQ(
      std::ranges::count(report["kernels"], "gpu", [](const json& row) { return row["kind"]; }),
      kernels);
  const json& kernel = report["kernels"][0];
  EXPECT_THAT(kernel["name"].get<std::string>(), testing::StartsWith("blur"));
  EXPECT_EQ(kernel["kind"], "gpu");
  EXPECT_THAT(kernel["seconds"], is_near(3e-3));
  EXPECT_EQ(kernel["calls"], calls);
  EXPECT_TRUE(kernel["flops"].is_null());
  return report;
}

void expect_one_shape(const std::string& text) {
  const json report = expect_blur(text, 2);
  EXPECT_EQ(report["devices"][0]["name"], "Made-up GPU");
  EXPECT_EQ(report["kernels"][0]["launches"][0]["grid"], "4096x1x1");
  EXPECT_EQ(report["kernels"][0]["launches"][0]["count"], 2);
}

TEST(NsightSystems, SummariesGiveOnlyKernels) {
  const std::string text = sample("nsys-stats.txt");
  const json report = expect_blur(text, 100, 2);
  EXPECT_EQ(report["kernels"][0]["launches"][1]["grid"], "1024x1024x1");
  EXPECT_THAT(report["total"]["seconds"], is_near(4e-3));
  expect_blur("// " + replaced(text, "\n", "\r\n// "), 100, 2);
  expect_blur(replaced(replaced(text, ",0", "’0"), "33,3", "33’3"), 100, 2);
  expect_blur(
      "Time (%),Total Time (ns),Num Calls,Avg (ns),Name\n100.0,5,1,5.0,cudaFree\n" +
          sample("nsys-kern-sum.csv") +
          "Time (%),Total Time (ns),Count,Avg (ns),Operation\n100.0,5,1,5.0,[CUDA memset]\n",
      100, 2);
  expect_blur("Time\tTotal Time\tInstances\tAvg\tName\n100.0%\t3.000 ms\t100\t30.000 μs\tblur\n",
              100);
  expect_blur(
      "Time (%);Total Time (μs);Instances;Avg (μs);Category;Operation\n"
      "75,0;3.000,0;100;30,0;CUDA_KERNEL;blur\n25,0;1.000,0;1;1.000,0;MEMORY_OPER;copy\n",
      100);
  EXPECT_THAT(refusal_of(text.substr(0, text.find("[6/8]"))),
              HasSubstr("without its table of kernels"));
}

TEST(NsightSystems, TableThatLacksRowsHasNoTotal) {
  const std::string text = sample("nsys-kern-sum.csv");
  const json report = expect_blur(text.substr(0, text.find("25.0")), 100);
  EXPECT_THAT(warnings_of(report), Contains("rows-missing"));
  EXPECT_TRUE(report["total"]["seconds"].is_null());
  EXPECT_THAT(warnings_of(imported({text})), Not(Contains("rows-missing")));
}

TEST(NsightSystems, TracesAndExportsHaveLaunches) {
  expect_one_shape(sample("nsys-trace.csv"));
  expect_one_shape(sample("nsys-trace.txt"));
  expect_one_shape(database_of(sample("nsysdb.sql")));
  EXPECT_THAT(refusal_of(database_of("CREATE TABLE StringIds (id, value);")),
              HasSubstr("no GPU kernels"));
}

TEST(RocprofTimes, AreOnlyThoseOfKernels) {
  const std::string kernels = sample("rocprof-stats.csv");
  const std::string calls = replaced(kernels, "blur(float const*, float*, int)", "hipMemcpy");
  expect_blur(calls + kernels, 100);
  expect_blur(sample("rocprof-summary.txt"), 100);
  expect_blur(replaced(kernels, "100.0", "100.0%") + "Total,100,3000000,30000,100.0%\n", 100);
  EXPECT_THAT(refusal_of(calls), HasSubstr("no kernel"));
  expect_blur(
      "Kind,Agent_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n"
      "KERNEL_DISPATCH,1,blur.kd,1000000,2000000\nKERNEL_DISPATCH,1,blur.kd,3000000,5000000\n",
      2);
  expect_blur(R"({ "traceEvents":[{}
,{"ph":"X","name":"CopyHostToDevice","dur":"5","args":{"queue-id":"0","DurationNs":"5000"}}
,{"ph":"X","name":"hipFree","dur":"5","args":{"DurationNs":"5000"}}
,{"ph":"X","name":"blur","dur":"3000","args":{"queue-id":"0","DurationNs":"3000000"}}]})",
              1);
}

TEST(Traces, GiveEachKernelToTheOperatorAroundItsCall) {
  const std::string trace = sample("pytorch-trace.json");
  expect_one_shape(trace);
  const json operators = imported({trace})["operators"];
  ASSERT_EQ(operators.size(), 2);
  EXPECT_EQ(operators[0]["name"], "aten::linear");
  EXPECT_THAT(operators[0]["gpu_seconds"], is_near(2e-3));
  EXPECT_EQ(operators[1]["name"], "aten::mm");
  EXPECT_EQ(imported({replaced(trace, "aten::linear", "fused")})["operators"][0]["name"], "fused");
  EXPECT_EQ(imported({replaced(trace, "cuda_runtime", "other")})["operators"][0]["name"],
            "aten::mm");
}

TEST(Traces, MayBeGzippedOnOneLongLineOrInALog) {
  const std::string trace = sample("pytorch-trace.json");
  const std::string packed = run({"gzip"}, {.input = trace}).out;
  expect_one_shape(packed);
  expect_one_shape(replaced(trace, "\n", std::string(450'000, ' ')));
  expect_one_shape("[INFO] saved {1} trace:\n" + trace + "done\n");
  EXPECT_THAT(refusal_of(packed.substr(0, packed.size() - 20)),
              HasSubstr("gzip file is truncated"));
  EXPECT_THAT(refusal_of(trace.substr(0, trace.size() - 20)),
              HasSubstr("line 10: the file is truncated"));
  EXPECT_THAT(refusal_of(replaced(trace, "\"kernel\"", "\"other\"")), HasSubstr("no GPU kernel"));
}

TEST(Traces, MayNamePythonsFunctionsInBrokenJson) {
  const std::string start = "\"traceEvents\": [\n";
  const auto with_name = [&](const std::string& name) {
    return replaced(sample("pytorch-trace.json"), start,
                    start + "{\n  " + R"("ph": "X", "cat": "python_function", "name": ")" + name +
                        "\n  \"ts\": 1, \"dur\": 2},\n");
  };
  for (const std::string name : {"a.py(0): \x01\xf0", "torch\\cuda.py", "f(\"a\")\n(1): <module>"})
    expect_one_shape(with_name(name + R"(", "pid": 7, "tid": 7,)"));
  EXPECT_THAT(refusal_of(with_name("a.py")), HasSubstr("has no end"));
}

TEST(Pasted, GpuTimesAreThoseOfTheCleanFile) {
  for (const char* name :
       {"nsys-kern-sum.csv", "nsys-stats.txt", "nsys-trace.csv", "nsys-trace.txt",
        "rocprof-stats.csv", "rocprof-summary.txt", "pytorch-trace.json"}) {
    const std::string text = sample(name);
    const json kernels = imported({text})["kernels"];
    for (const std::string& pasted :
         {"\xef\xbb\xbf" + replaced(text, "\n", "\r\n"), replaced(text + "\n  ", "  ", "\u00a0 "),
          "Job 81 started, on 2 nodes\n" + text + "Job 81 ended, without errors\n",
          "```\n" + text + "```\n\nsize,speed,cost\n1,2,3\n",
          "    " + replaced(text, "\n", "\n    "), "3: " + replaced(text, "\n", "\n3: ") + "\n"}) {
      EXPECT_EQ(imported({pasted})["kernels"], kernels) << pasted;
    }
  }
}

}  // namespace
}  // namespace rafter::test
