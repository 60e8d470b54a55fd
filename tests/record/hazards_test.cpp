// The program behaves as it does natively in every pass, and its known FLOPs are counted.
#include <gmock/gmock.h>

#include <random>
#include <sstream>

#include "support/recording.h"

namespace rafter::test {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

const Words short_bursts{"--stress", "short-bursts"};
const std::vector<Words> modes{{},
                               short_bursts,
                               {"--stress", "no-linking"},
                               {"--stress", "far-cache"},
                               {"--twice", "--sampler", "timer"}};

struct Hazard {
  std::string name;
  double thousands;  // of FLOPs
  bool is_static = false;
};

void PrintTo(const Hazard& hazard, std::ostream* out) { *out << hazard.name; }

class Hazards : public testing::TestWithParam<Hazard> {};

TEST_P(Hazards, HoldInEveryPass) {
  const TemporaryFolder folder;
  const RunOptions options{.environment = {"LD_LIBRARY_PATH=/nowhere", "LD_PRELOAD=libm.so.6"},
                           .folder = folder.path()};
  const Words command{program(GetParam().is_static ? "hazards-static" : "hazards"),
                      GetParam().name};
  const Outcome native = run(command, options);
  ASSERT_EQ(native.status, 0) << native.err;
  for (const Words& flags : modes) {
    SCOPED_TRACE(testing::PrintToString(flags));
    const Recording recording(command, flags, options);
    ASSERT_EQ(recording.outcome().status, 0) << recording.outcome().err;
    EXPECT_EQ(recording.outcome().out, native.out);
    EXPECT_THAT(recording.outcome().err, testing::Not(HasSubstr("ended with status")));
    EXPECT_EQ(recording.kernel("add_many")["flops"]["fp64"], 1000 * GetParam().thousands);
  }
}

TEST_P(Hazards, HoldAfterTheProcessHasGoneOnNatively) {
  const TemporaryFolder folder;
  const RunOptions options{.folder = folder.path()};
  const Words command{program(GetParam().is_static ? "hazards-static" : "hazards"), GetParam().name,
                      "natively"};
  const Recording recording(command, {}, options);
  ASSERT_EQ(recording.outcome().status, 0) << recording.outcome().err;
  EXPECT_EQ(recording.outcome().out, run(command, options).out);
  EXPECT_TRUE(recording.has_warning("not-counted"));
  EXPECT_TRUE(recording.report()["total"]["instructions"].is_null());
}

TEST_P(Hazards, HoldWhenAttachedToAndReleased) {
  // --gtest_shuffle and --gtest_repeat try other moments.
  const int seed = GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0;
  std::mt19937 dice(std::hash<std::string>()(GetParam().name) + seed);
  for (const std::string moment : {"before", "during"}) {
    const TemporaryFolder folder;
    const std::string delay = std::to_string(dice() % (moment == "before" ? 12'000 : 2000));
    const std::string duration = std::to_string(1e-3 * static_cast<double>(2 + dice() % 20));
    SCOPED_TRACE(testing::PrintToString(Words{moment, delay, duration}));
    const Outcome outcome =
        run({"sh", "-c",
             R"("$1" "$2" $3 $4 & until [ -e ready ]; do sleep 0.01; done
            "$0" record --quiet --pid $! --duration $5; : >released; wait $!)",
             program("../bin/rafter"), program(GetParam().is_static ? "hazards-static" : "hazards"),
             GetParam().name, moment, delay, duration},
            {.folder = folder.path()});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, testing::EndsWith(" holds\n"));
  }
}

const std::vector<Hazard> hazards{{"c_library", 1},
                                  {"flags", 1},
                                  {"vectors", 1},
                                  {"rounding", 1},
                                  {"live_flags", 1},
                                  {"tight_loops", 1},
                                  {"recursion", 1},
                                  {"swapcontext", 100},
                                  {"vdso", 1},
                                  {"exceptions", 50},
                                  {"threads", 200},
                                  {"raw_clone", 2},
                                  {"fork", 33},
                                  {"exec", 5},
                                  {"self", 1},
                                  {"descriptors", 3},
                                  {"faults", 1},
                                  {"stack_overflow", 1},
                                  {"timers", 50'000},
                                  {"endless_loop", 1},
                                  {"blocking_calls", 20'000},
                                  {"masks", 20'000},
                                  {"cancellation", 2},
                                  {"remapped_code", 1},
                                  {"writable_code", 1},
                                  {"aliased_code", 1},
                                  {"much_code", 1002},
                                  {"alignment_checks", 1},
                                  {"libraries", 1},
                                  {"self", 1, true},
                                  {"threads", 200, true},
                                  {"exceptions", 50, true},
                                  {"faults", 1, true},
                                  {"exec", 5, true}};

INSTANTIATE_TEST_SUITE_P(All, Hazards, testing::ValuesIn(hazards), [](const auto& each) {
  return each.param.name + (each.param.is_static ? "_static" : "");
});

TEST(Translator, LeavesWhatRandomSequencesLeaveNatively) {
  const std::map<std::string, std::vector<Words>> modes_by_seed{
      {"1", {modes[0], modes[3]}}, {"2", {modes[1], {"--pass", "traffic"}}}};
  for (const auto& [seed, its_modes] : modes_by_seed) {
    const Outcome native = run({program("sequences"), seed});
    const std::string digest = native.out.substr(0, native.out.find(' '));
    ASSERT_GT(std::stoi(native.out.substr(digest.size())), 500)
        << "too few sequences ran to their end";
    for (const Words& flags : its_modes) {
      const Recording recording({program("sequences"), seed, digest}, flags);
      EXPECT_EQ(recording.outcome().out, native.out);
      EXPECT_THAT(recording.outcome().err, testing::Not(HasSubstr("ended with status")));
    }
  }
}

TEST(Translator, KeepsSamplingAProgramThatTakesGs) {
  const Recording recording({program("hazards"), "uses_gs"});
  EXPECT_EQ(recording.outcome().status, 0);
  EXPECT_THAT(recording.outcome().err, HasSubstr("%gs"));
  EXPECT_TRUE(recording.has_warning("not-counted"));
  EXPECT_GT(recording.kernel("before_leaving")["instructions"], 1e8);
  for (const char* name : {"in_first_thread", "in_new_thread", "in_forked_child"}) {
    EXPECT_GT(recording.kernel(name)["seconds"], 0) << name;
    EXPECT_TRUE(recording.kernel(name)["instructions"].is_null()) << name;
  }
  EXPECT_GT(recording.kernel("afterwards", "region")["seconds"], 0);
}

TEST(Translator, LeavesFromAnyState) {
  for (const auto& [name, cause] : {std::pair("far_return", "far jump"),
                                    {"leaves_among_threads", "%gs"},
                                    {"leaves_in_handler", "%gs"},
                                    {"little_memory", "could not map memory"}}) {
    for (const Words& flags : {Words(), short_bursts}) {
      const Recording recording({program("hazards"), name}, flags);
      EXPECT_EQ(recording.outcome().out, std::string(name) + " holds\n") << recording.outcome().err;
      EXPECT_THAT(recording.report()["warnings"].dump(), HasSubstr(cause)) << name;
    }
  }
}

TEST(Translator, CountsWhatANativeProcessStarts) {
  const TemporaryFolder folder;
  const Recording recording({program("hazards"), "exec", "natively"}, {},
                            {.folder = folder.path()});
  // The fifth call is the native process's own.
  EXPECT_EQ(recording.kernel("add_many")["flops"]["fp64"], 4000);
}

TEST(Translator, FreesDroppedCodeAndLosesNoCount) {
  const auto peak_kilobytes = [](const char* name, double pieces) {
    const Recording recording({"/usr/bin/time", "-f", "peak %M", program("hazards"), name});
    EXPECT_EQ(recording.report()["total"]["flops"]["fp64"], 1'002'000 + 100 * pieces);
    const std::string& err = recording.outcome().err;
    return std::stod(err.substr(err.find("peak ") + 5));
  };
  EXPECT_LT(peak_kilobytes("ten_times_the_code", 60'000), 1.5 * peak_kilobytes("much_code", 6000));
}

TEST(Translator, CountsTheSameHoweverOftenItChangesMode) {
  for (const std::string name : {"legacy", "strings", "avx2", "avx512"}) {
    const Words command{program("known-work"), name, "2"};
    if (run(command).status != 0) continue;
    const nlohmann::json traced = Recording(command, {"--pass", "traffic"}).kernel(name);
    const nlohmann::json changing = Recording(command, short_bursts).kernel(name);
    for (const char* figure : {"/flops", "/instructions", "/bytes/L1", "/calls"}) {
      const nlohmann::json::json_pointer path(figure);
      EXPECT_EQ(changing[path], traced[path]) << name << figure;
    }
  }
}

TEST(Translator, CountsTheTripsOfTightLoopsThatSignalsInterrupt) {
  for (const Words& flags : {Words{}, short_bursts, Words{"--timeline"}}) {
    const Recording recording({program("hazards"), "tight_loops"}, flags);
    double trips = 0;
    double reads = 0;
    ASSERT_TRUE(std::istringstream(recording.outcome().out) >> trips >> reads);
    EXPECT_EQ(recording.kernel("tight_loops")["flops"]["fp64"], trips);
    EXPECT_EQ(recording.kernel("into_the_guard")["flops"]["fp64"], reads);
  }
}

TEST(Translator, RunsAnInstructionThatItCannotDecodeAndSaysSo) {
  const Outcome native = run({program("hazards"), "new_instruction"});
  const Recording recording({program("hazards"), "new_instruction"});
  EXPECT_EQ(recording.outcome().status, native.status);
  if (native.status != 0) GTEST_SKIP() << "this processor has no AVX-VNNI-INT8";
  EXPECT_TRUE(recording.has_warning("unknown-instructions"));
}

TEST(Translator, CountsWideAndShortLivedThreads) {
  EXPECT_EQ(Recording({program("hazards"), "wide_threads"}).kernel("add_many")["calls"], 256);
  EXPECT_EQ(Recording({program("hazards"), "many_threads"}).kernel("add_many")["calls"], 10'000);
}

}  // namespace
}  // namespace rafter::test
