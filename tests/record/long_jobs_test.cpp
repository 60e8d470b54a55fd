// Windows, snapshots, checkpoints and attaching, on a process that runs until it is told to stop.
#include <gmock/gmock.h>

#include "support/recording.h"

namespace rafter::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

constexpr double flops_of_step = 2 << 17;

class Server : public testing::Test {
 protected:
  // `await` waits for a file, and `finish` ends the server and waits for it.
  Outcome script(const std::string& commands) const {
    const std::string start = R"(rafter=$0 server=$1
      await() { until [ -e $1 ]; do kill -0 $pid || exit 9; sleep 0.01; done; }
      finish() { : >stop; wait $pid; }
      trap ': >stop' EXIT
    )";
    return run({"bash", "-c", start + commands, program("../bin/rafter"), program("server")},
               {.folder = folder_.path()});
  }

  json report(const std::string& name = "profile.rafter") const {
    const Outcome outcome = run_rafter({"report", folder_ / name, "--format", "json"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return parsed(outcome.out);
  }

  static json relax_in(const json& report) {
    for (const json& kernel : report["kernels"]) {
      if (kernel["name"] == "relax" && kernel["kind"] == "function") return kernel;
    }
    throw std::runtime_error("no row 'relax' in " + report["warnings"].dump());
  }

  static void expect_everything(const json& report) {
    const json relax = relax_in(report);
    EXPECT_NEAR(relax["flops"]["fp64"].get<double>() / flops_of_step, relax["calls"].get<double>(),
                1.01);
    EXPECT_GT(relax["seconds"], 0);
    // Both arrays pass through L1 in each step, and one is written back.
    EXPECT_NEAR(relax["bytes"]["L2"].get<double>() / relax["flops"]["fp64"].get<double>(), 12, 2);
    EXPECT_THAT(relax["objects"].dump(), HasSubstr("weights"));
    EXPECT_TRUE(relax["cause"].is_string());
  }

  static bool is_forbidden(const Outcome& outcome) {
    return outcome.err.find("forbids tracing") != std::string::npos;
  }

  TemporaryFolder folder_;
};

TEST_F(Server, HasItsWindowWrittenWhileItGoesOnNatively) {
  const Outcome outcome = script(R"(
    STAYS_TRANSLATED=1 $rafter record --skip 0.2 --duration 0.5 -- $server & pid=$!
    await profile.rafter; cp profile.rafter early.rafter
    grep -L . /proc/$(pgrep -P $(pgrep -P $pid run-keeper))/timers; finish)");
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("/timers"), HasSubstr("undisturbed")));
  const json early = report("early.rafter");
  expect_everything(early);
  EXPECT_TRUE(early["run"]["exit_status"].is_null());
  EXPECT_TRUE(early["run"]["complete"]);
  EXPECT_GE(early["run"]["window"]["start"], 0.2);
  EXPECT_EQ(report()["run"]["exit_status"], 0);
  EXPECT_FALSE(std::filesystem::exists(folder_ / "profile.rafter.old"));
  for (const char* name : {"window.txt", "window.svg", "window.html", "window.md"}) {
    run_rafter({"report", folder_ / "profile.rafter", "-o", folder_ / name});
    EXPECT_THAT(read_file(folder_ / name), HasSubstr("a window from")) << name;
  }
  const Outcome gate = run_rafter({"compare", folder_ / "early.rafter", folder_ / "profile.rafter",
                                   "--fail-if", "flops > +2%"});
  EXPECT_EQ(gate.status, 1);
  EXPECT_THAT(gate.out + gate.err, HasSubstr("it is a window"));
}

TEST_F(Server, IsStoppedAfterItsWindowIfAsked) {
  const Outcome outcome = script("$rafter record --duration 0.3 --stop -- $server");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  EXPECT_TRUE(report()["run"]["complete"]);
}

TEST_F(Server, HasSnapshotsWhoseWindowsAddUpExactly) {
  const Outcome outcome = script(R"(set -e
    STAYS_TRANSLATED=1 $rafter record -- $server & pid=$!
    await ready; sleep 0.3; $rafter snapshot $pid -o look.rafter
    $rafter snapshot $pid --reset -o 1.rafter
    sleep 0.3; $rafter snapshot $pid --reset -o 2.rafter
    sleep 0.3; finish)");
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  const json look = report("look.rafter");
  const std::vector parts{report("1.rafter"), report("2.rafter"), report()};
  EXPECT_FALSE(look["run"]["complete"]);
  EXPECT_LE(relax_in(look)["flops"]["fp64"], relax_in(parts[0])["flops"]["fp64"]);
  EXPECT_EQ(parts[0]["run"]["window"]["end"], parts[1]["run"]["window"]["start"]);
  expect_everything(parts[1]);
  double flops = 0;
  for (const json& part : parts) flops += relax_in(part)["flops"]["fp64"].get<double>();
  EXPECT_THAT(outcome.out,
              HasSubstr("after " + std::to_string(std::lround(flops / flops_of_step)) + " steps"));
  EXPECT_EQ(std::fmod(flops, flops_of_step), 0);
}

TEST_F(Server, LeavesItsLastCheckpointWhenKilled) {
  const Outcome outcome = script(R"($rafter record --quiet true
    set -m; $rafter record --checkpoint 0.3 -- $server & pid=$!
    next() { touch mark; until [ profile.rafter -nt mark ]; do sleep 0.01; done; }
    await ready; next; next; cp profile.rafter first; next; kill -9 -$pid)");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json left = report();
  EXPECT_FALSE(left["run"]["complete"]);
  EXPECT_EQ(left["warnings"][0]["id"], "checkpoint");
  EXPECT_GT(relax_in(left)["flops"]["fp64"], relax_in(report("first"))["flops"]["fp64"]);
  EXPECT_EQ(report("profile.rafter.old")["run"]["command"], json({"true"}));
}

TEST_F(Server, IsAsItWasAfterEachAttaching) {
  const Outcome outcome = script(R"(set -e
    $server & pid=$!; await ready
    for round in 1 2 3; do $rafter record --pid $pid --duration 0.05 --quiet; done
    $rafter record --pid $pid --duration 0.5 --timeline
    until [ $(ls /proc/$pid/task | wc -l) = 7 ]; do sleep 0.01; done
    echo left $(grep -c 'rafter\|Zydis' /proc/$pid/maps); finish)");
  if (is_forbidden(outcome)) GTEST_SKIP() << "this machine forbids ptrace";
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("left 0"), HasSubstr("undisturbed")));
  const json window = report();
  expect_everything(window);
  EXPECT_THAT(relax_in(window)["objects"].dump(), HasSubstr("[block at 0x"));
  EXPECT_GT(window["run"]["window"]["start"], 0.1);
  EXPECT_FALSE(window["timeline"].empty());
}

TEST_F(Server, GoesOnNativelyWhenRafterIsKilled) {
  const Outcome outcome = script(R"(
    $server & pid=$!; await ready
    $rafter record --pid $pid 2>said & recorder=$!
    until grep -qs . said; do sleep 0.01; done
    $rafter snapshot $recorder; kill -9 $recorder
    while grep -qs warden /proc/$pid/task/*/comm && [ $((++looks)) -lt 3000 ]; do
      grep -q . /proc/$pid/timers || break; sleep 0.01; done
    sleep 0.1; finish)");
  if (is_forbidden(outcome)) GTEST_SKIP() << "this machine forbids ptrace";
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("undisturbed"));
  EXPECT_EQ(report("snapshot.rafter")["total"]["method"]["flops"], "counted");
}

TEST_F(Server, IsOnlySampledIfItHasRestartableSequences) {
  const Outcome outcome = script(R"($server-sequences & pid=$!; await ready
    $rafter record --pid $pid --duration 0.3; finish)");
  if (is_forbidden(outcome) || outcome.err.find("cannot sample") != std::string::npos)
    GTEST_SKIP() << "this machine forbids ptrace or perf events";
  ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  const json window = report();
  EXPECT_THAT(window["warnings"].dump(), HasSubstr("restartable sequences"));
  EXPECT_GT(relax_in(window)["seconds"], 0);
  EXPECT_TRUE(relax_in(window)["flops"].is_null());
}

TEST_F(Server, IsNotConfusedWithOtherProcesses) {
  for (const auto& [command, text] : {std::pair("record --pid 999999999", "no such process"),
                                      {"record --pid 12x", "not a process id"},
                                      {"record --pid $$ true", "takes no program"},
                                      {"record --stop true", "add --duration"},
                                      {"snapshot $$; exit", "is not a 'rafter record'"},
                                      {"snapshot 999999999", "no process"}}) {
    const Outcome outcome = script(std::string("$rafter ") + command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr(text));
  }
}

}  // namespace
}  // namespace rafter::test
