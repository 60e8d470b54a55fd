// Times in one run, and of the time pass by both samplers, all as an ordinary user.
#include <gmock/gmock.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <thread>

#include "support/recording.h"

namespace rafter::test {
namespace {

using nlohmann::json;
namespace fs = std::filesystem;

void refuse_perf_events() {
  std::array<sock_filter, 4> filter{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                     BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                     BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog rules{filter.size(), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &rules) != 0)
    _exit(99);
}

// Only the first of these is allowed perf events.
enum class Way { perf, timers, once };

// Rafter is copied to where anyone can run it.
class Times : public testing::TestWithParam<Way> {
 protected:
  // These programs go by their CPU clocks, so they do less where Rafter takes a part of that.
  static double slack() { return GetParam() == Way::once ? 0.07 : 0; }
  static bool has_perf() { return GetParam() == Way::perf; }

  void SetUp() override {
    ASSERT_EQ(run_rafter({"record", "-o", folder_ / "first.rafter", "true"}).status, 0);
    fs::create_directory(folder_ / "bin");
    for (const char* part : {"bin/rafter", "lib", "test-cache"}) {
      fs::copy(fs::path(RAFTER_BUILD_DIR) / part, folder_ / part, fs::copy_options::recursive);
    }
    if (has_perf() && as_user({"doctor"}).out.find("perf events        yes") == std::string::npos) {
      GTEST_SKIP() << "an ordinary user gets no perf events here";
    }
  }

  Outcome as_user(std::vector<std::string> words) const {
    words.insert(words.begin(), folder_ / "bin/rafter");
    return run(
        words,
        {.environment = {"XDG_CACHE_HOME=" + folder_ / "test-cache", "OMP_WAIT_POLICY=active"},
         .folder = folder_.path(),
         .before_exec = [] {
           constexpr int nobody = 65534;
           if (getuid() == 0 &&
               (setgroups(0, nullptr) != 0 || setgid(nobody) != 0 || setuid(nobody) != 0))
             _exit(99);
           if (!has_perf()) refuse_perf_events();
         }});
  }

  // The time pass is all that most of these need of --twice.
  void record(const std::string& name, const std::string& which,
              const char* native = "--pass=time") {
    fs::copy(program(name), folder_ / name);
    const Outcome outcome =
        as_user({"record", GetParam() == Way::once ? "--once" : native, "./" + name, which});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    report_ = parsed(as_user({"report", "--format", "json"}).out);
  }

  double figure(const std::string& function, const char* key) const {
    if (function == "total") return report_["total"][key];
    for (const json& kernel : report_["kernels"]) {
      if (kernel["kind"] == "function" && kernel["name"] == function) return kernel[key];
    }
    throw std::out_of_range(function);
  }

  void expect_shares() const {
    for (const auto& [name, share] : {std::pair("sixty", 0.6), {"thirty", 0.3}, {"ten", 0.1}}) {
      EXPECT_NEAR(figure(name, "seconds") / figure("total", "seconds"), share, 0.03 + slack())
          << name;
    }
  }

  TemporaryFolder folder_;
  json report_;
};

TEST_P(Times, GiveEachFunctionItsShare) {
  record("times", "shares");
  expect_shares();
}

TEST_P(Times, OfAStaticProgram) {
  record("times-static", "shares", "--twice");
  expect_shares();
  EXPECT_EQ(report_["warnings"].dump().find("times-from-count-pass") == std::string::npos,
            GetParam() != Way::timers);
}

TEST_P(Times, CoverThreadsAndChildren) {
  record("times", "family");
  EXPECT_NEAR(figure("in_thread", "thread_seconds"), 0.6, 0.12 + 3 * slack());
  EXPECT_NEAR(figure("in_child", "thread_seconds"), 0.2, 0.04 + slack());
  EXPECT_EQ(figure("in_thread", "threads"), 2);
  const double wall = report_["run"]["passes"][0]["seconds"];
  const double share = (figure("total", "seconds") + figure("total", "blocked_seconds")) / wall;
  EXPECT_LT(share, 1.1);
  if (report_["warnings"].dump().find("cpu-shared") != std::string::npos)
    GTEST_SKIP() << "the machine is busy";
  EXPECT_GT(share, GetParam() == Way::once ? 0.35 : 0.8);
}

TEST_P(Times, DoNotTakeWaitingForACpuForSleep) {
  const int cpu = sched_getcpu();
  cpu_set_t one{};
  CPU_SET(cpu, &one);
  const std::jthread rival([&](const std::stop_token& stop) {
    sched_setaffinity(0, sizeof one, &one);
    while (!stop.stop_requested()) continue;
  });
  const Outcome outcome =
      as_user({"record", GetParam() == Way::once ? "--once" : "--pass=time", "taskset", "-c",
               std::to_string(cpu), "sh", "-c", "i=0; while [ $((i+=1)) -lt 150000 ]; do :; done"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  report_ = parsed(as_user({"report", "--format", "json"}).out);
  EXPECT_THAT(report_["warnings"].dump(), testing::HasSubstr("cpu-shared"));
  EXPECT_LT(figure("total", "blocked_seconds"),
            0.25 * report_["run"]["passes"][0]["seconds"].get<double>());
}

TEST_P(Times, GoOnWhenTheFirstThreadHasLeft) {
  record("times", "orphan");
  expect_shares();
  EXPECT_NEAR(figure("total", "seconds"), figure("total", "thread_seconds"), 0.05);
}

TEST_P(Times, OfMoreThreadsThanCpusAreWallTime) {
  record("times", "crowd", "--twice");
  const double wall = report_["run"]["passes"][0]["seconds"];
  const double cpus = std::thread::hardware_concurrency();
  EXPECT_NEAR(report_["run"]["threads"], 257, 1);
  EXPECT_LT(figure("total", "thread_seconds"), 1.05 * cpus * figure("total", "seconds"));
  EXPECT_LT(figure("total", "seconds"), 1.05 * wall);
}

TEST_P(Times, KeepFaultsAndSleepApart) {
  record("times", "system");
  EXPECT_NEAR(figure("total", "page_faults"), 200'000, GetParam() == Way::once ? 4000 : 2000);
  EXPECT_GT(figure("fault_pages", "page_faults"), 150'000);
  EXPECT_GT(figure("fault_pages", "system_seconds"), 0.4 * figure("fault_pages", "seconds"));
  EXPECT_GT(figure("total", "blocked_seconds"), 0.35);
}

TEST_P(Times, KeepSpinningApart) {
  if (std::thread::hardware_concurrency() < 2)
    GTEST_SKIP() << "threads spin only where each has a CPU";
  record("times", "team");
  EXPECT_NEAR(figure("total", "thread_seconds"), 0.6, 0.12 + 3 * slack());
  EXPECT_GT(figure("total", "waiting_seconds"), 0.15);
}

const std::array way_names{"perf", "timers", "once"};

INSTANTIATE_TEST_SUITE_P(All, Times, testing::Values(Way::perf, Way::timers, Way::once),
                         [](const auto& each) { return way_names.at(each.index); });

TEST(Passes, DisagreeOnWorkThatRunsByTheClock) {
  const Recording recording({program("times"), "clocked"}, {"--twice"});
  EXPECT_TRUE(recording.has_warning("passes-disagree"));
  EXPECT_TRUE(recording.kernel("sweep")["bound"].is_null());
  EXPECT_FALSE(Recording({program("times"), "clocked"}).kernel("sweep")["bound"].is_null());
}

TEST(Passes, AgreeOnFixedWorkThatReadsTheClock) {
  EXPECT_FALSE(Recording({program("times"), "fixed"}, {"--twice"}).has_warning("passes-disagree"));
}

TEST(Passes, MergedAreWhatTwiceMakes) {
  const std::vector<std::string> command{program("memory"), "triad", "100000", "3000"};
  const Recording time(command, {"--pass", "time"});
  const Recording traffic(command, {"--pass", "traffic"});
  const Recording merged = Recording::merged({time.profile(), traffic.profile()});
  const Recording twice(command, {"--twice"});
  for (const char* figure :
       {"line", "calls", "trips", "instructions", "flops", "method", "joinable"})
    EXPECT_EQ(merged.kernel("triad", "loop")[figure], twice.kernel("triad", "loop")[figure])
        << figure;
  for (const char* list : {"assembly", "source", "objects"})
    EXPECT_EQ(merged.kernel("triad", "loop")[list].size(),
              twice.kernel("triad", "loop")[list].size())
        << list;
}

TEST(Passes, DisagreeWhenTheirStatusesDo) {
  const TemporaryFolder folder;
  const Recording recording({"mkdir", folder / "once"}, {"--twice"});
  EXPECT_EQ(recording.outcome().status, 0);
  EXPECT_TRUE(recording.has_warning("passes-disagree"));
  EXPECT_THAT(recording.outcome().err, testing::HasSubstr("File exists"));
}

}  // namespace
}  // namespace rafter::test
