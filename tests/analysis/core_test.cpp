// The model of the core, on paths that are written here and a machine that is made up.
#include <gmock/gmock.h>

#include <random>

#include "analysis/account.h"
#include "analysis/advice/compiler.h"
#include "collect/paths/page_sizes.h"
#include "coresim/simulator.h"

namespace rafter::coresim {
namespace {

using Code = std::vector<std::uint8_t>;

const Code add_to_itself{0xc5, 0xfb, 0x58, 0xc1};  // vaddsd %xmm1, %xmm0, %xmm0
const Code add_apart{0xc5, 0xeb, 0x58, 0xc1};      // vaddsd %xmm1, %xmm2, %xmm0
const Code divide_apart{0xc5, 0xeb, 0x5e, 0xc1};   // vdivsd %xmm1, %xmm2, %xmm0
const Code load_own_address{0x48, 0x8b, 0x00};     // mov (%rax), %rax
const Code load_elsewhere{0x48, 0x8b, 0x08};       // mov (%rax), %rcx
const Code store_elsewhere{0x48, 0x89, 0x0a};      // mov %rcx, (%rdx)
const Code branch{0x75, 0x00};                     // jne

// A Skylake at 1 GHz, so that nanoseconds are cycles.
class CoreModel : public testing::Test {
 protected:
  void SetUp() override {
    auto tables = Tables::of("skylake");
    if (!tables) GTEST_SKIP() << "there are tables only for x86-64";
    const Device device{
        .caches = {{Level::l1, 32 << 10, 8}},
        .roofs = {{.kind = RoofKind::bandwidth, .level = Level::dram, .value = 8e9}},
        .latencies = {{Level::l1, 5e-9}, {Level::l2, 14e-9}, {Level::l3, 50e-9}},
        .clock_hz = 1e9,
        .issue_width = 4,
        .core = Core{.misprediction_cycles = 15,
                     .forwarding_cycles = 5,
                     .vector_forwarding_cycles = 6,
                     .memory_seconds = 200e-9,
                     .near_walk_seconds = 30e-9,
                     .far_walk_seconds = 30e-9,
                     .misses_in_flight = 10,
                     .walks_in_flight = 2,
                     .read_rates = {32e9, 16e9, 4e9}}};
    simulator_.emplace(device, std::move(tables));
  }

  std::uint32_t add(const Code& code) {
    const std::uint32_t number = simulator_->add_operation(code, place_);
    place_ += code.size();
    return number;
  }

  // Of one trip of a loop. `trip` appends what runs in it.
  Modelled model(const std::function<void(std::uint64_t, std::vector<Executed>&)>& trip,
                 const Totals& totals = {1}) {
    std::uint64_t count = 0;
    for (int paths = 0; paths < 20; ++paths) {
      std::vector<Executed> path;
      while (path.size() < 8000) trip(count++, path);
      simulator_->add_path(path, paths < 10 ? 1e-6 : 1);
    }
    findings_ = simulator_->findings(
        [&](std::uint32_t number, std::uint64_t) {
          return simulator_->operation(number).loads ? totals : Totals{1};
        },
        1e6);
    Modelled sum;
    for (const Finding& finding : findings_) sum.add(finding.modelled);
    for (double& seconds : sum.thread_seconds) seconds *= 1e9;
    return sum;
  }

  // The operation, `copies` times, and a branch back.
  Modelled loop_of(const Code& code, int copies,
                   const std::function<std::uint64_t(std::uint64_t)>& address = {},
                   const Totals& totals = {1}) {
    for (int copy = 0; copy < copies; ++copy) add(code);
    const std::uint32_t last = add(branch);
    return model(
        [&](std::uint64_t trip, std::vector<Executed>& path) {
          for (std::uint32_t number = 0; number <= last; ++number)
            path.push_back({number, {address ? address(trip) : 0}});
        },
        totals);
  }

  static Cause cause_of(const Modelled& modelled) {
    return analysis::account_of({.instructions = modelled.instructions, .modelled = modelled})
        ->cause();
  }

  static constexpr Totals from_memory{.executions = 1, .moved_bytes = {64, 64, 64}};
  std::optional<Simulator> simulator_;
  std::vector<Finding> findings_;
  std::uint64_t place_ = 0x1000;
  std::mt19937_64 random_;
};

TEST_F(CoreModel, AChainTakesItsLatencies) {
  const Modelled trip = loop_of(add_to_itself, 8);
  EXPECT_NEAR(trip.without(Lifted::nothing), 8 * 4, 0.1);
  EXPECT_NEAR(trip.without(Lifted::chain), 8.0 / 2, 0.1);
  EXPECT_EQ(cause_of(trip), Cause::chain);
}

TEST_F(CoreModel, IndependentWorkFillsItsPorts) {
  const Modelled trip = loop_of(add_apart, 8);
  EXPECT_NEAR(trip.without(Lifted::nothing), 8.0 / 2, 0.1);
  EXPECT_EQ(cause_of(trip), Cause::instructions);
  Pressure pressure;
  for (const Finding& finding : findings_) pressure.add(*finding.operation, 1);
  EXPECT_EQ(pressure.busiest(4), Unit::vectors);
  EXPECT_EQ(pressure.busiest(1), Unit::width);
}

TEST_F(CoreModel, DividesQueueAtTheDivider) {
  EXPECT_EQ(cause_of(loop_of(divide_apart, 4)), Cause::divider);
}

TEST_F(CoreModel, AStreamTakesTheRateOfReading) {
  const Modelled trip =
      loop_of(load_elsewhere, 1, [](std::uint64_t at) { return 64 * at; }, from_memory);
  EXPECT_NEAR(trip.without(Lifted::nothing), 64.0 / 4, 0.2);
  EXPECT_EQ(cause_of(trip), Cause::dram);
  EXPECT_EQ(trip.wasted_bytes[2], 0);
}

TEST_F(CoreModel, ShortRunsWasteWhatIsPrefetchedBeyondThem) {
  const auto four_of_sixteen = [](std::uint64_t at) { return 64 * (at / 4 * 16 + at % 4); };
  const Modelled trip = loop_of(load_elsewhere, 1, four_of_sixteen, from_memory);
  EXPECT_NEAR(trip.wasted_bytes[0], 64.0 / 4, 0.1);
  EXPECT_NEAR(trip.wasted_bytes[2], 3 * 64.0 / 4, 0.1);
  EXPECT_GE(trip.without(Lifted::latency), (64 + 48) / 4.0 - 0.1);
}

TEST_F(CoreModel, AChaseWaitsForEachLineAndPage) {
  const Modelled trip =
      loop_of(load_own_address, 1, [&](std::uint64_t) { return random_() >> 30; }, from_memory);
  EXPECT_NEAR(trip.without(Lifted::nothing), 200 + 30, 2);
  EXPECT_NEAR(trip.tlb_misses, 1, 0.01);
  EXPECT_EQ(cause_of(trip), Cause::latency);
}

TEST_F(CoreModel, AChaseThatNoBurstSawStillMissesThePagesOfItsPaths) {
  const Modelled trip = loop_of(load_own_address, 1, [&](std::uint64_t) { return random_() >> 30; },
                                {.executions = 1, .is_untraced = true});
  EXPECT_NEAR(trip.tlb_misses, 1, 0.01);
}

TEST_F(CoreModel, IndependentMissesOverlapAndHugePagesSpareTheWalks) {
  Totals totals = from_memory;
  totals.has_huge_pages = true;
  const Modelled trip =
      loop_of(load_elsewhere, 1, [&](std::uint64_t) { return random_() >> 34; }, totals);
  EXPECT_NEAR(trip.without(Lifted::nothing), (200.0 - 5) / 10, 1);
  EXPECT_LT(trip.tlb_misses, 0.01);
}

TEST_F(CoreModel, FindsHowFarADependenceThroughMemoryReaches) {
  const std::array numbers{add(load_elsewhere), add(store_elsewhere), add(branch)};
  const Modelled trip = model([&](std::uint64_t at, std::vector<Executed>& path) {
    path.insert(path.end(), {{numbers[0], {8 * at}}, {numbers[1], {8 * (at + 2)}}, {numbers[2]}});
  });
  EXPECT_EQ(findings_[0].carried_trips, 2);
  EXPECT_NEAR(trip.without(Lifted::nothing), 5.0 / 2, 0.1);
}

TEST(Prediction, LearnsALongPatternAndNotChance) {
  std::mt19937_64 random;
  const auto wrong_share = [&](std::size_t period) {
    std::vector<std::uint64_t> outcomes(period);
    for (std::uint64_t& outcome : outcomes) outcome = random() % 2;
    Predictor predictor;
    double wrong = 0;
    for (std::size_t at = 0; at < 40'000; ++at)
      wrong += !predictor.guesses(7, outcomes[at % period]) && at >= 30'000 ? 1 : 0;
    return wrong / 10'000;
  };
  EXPECT_LT(wrong_share(1000), 0.02);
  EXPECT_NEAR(wrong_share(40'000), 0.5, 0.03);
}

TEST(Prediction, TakesARelativesTableForAnUnknownProcessor) {
  const auto tables = Tables::of("zen99");
  if (!tables) GTEST_SKIP() << "there are tables only for x86-64";
  EXPECT_TRUE(tables->is_of_relative);
  EXPECT_EQ(tables->timing_of(load_elsewhere).load_latency,
            Tables::of(tables->name)->timing_of(load_elsewhere).load_latency);
  EXPECT_FALSE(Tables::of("znver3")->is_of_relative);
}

TEST(Accounts, AreUnknownForWorkThatNoPathCovers) {
  Work work{.seconds = 5,
            .thread_seconds = 10,
            .system_seconds = 1,
            .instructions = 100,
            .modelled = Modelled{80}};
  work.modelled->thread_seconds.fill(1.6);
  work.modelled->thread_seconds[static_cast<int>(Lifted::branches)] = 1;
  work.modelled->thread_seconds[static_cast<int>(Lifted::chain)] = 1.4;
  const analysis::Account account = *analysis::account_of(work);
  EXPECT_DOUBLE_EQ(account.modelled_seconds(), 2);
  EXPECT_NEAR(account.parts.at(Cause::branches), 0.75, 1e-9);
  EXPECT_EQ(account.cause(), Cause::unexplained);
  work.instructions = 1000;
  EXPECT_FALSE(analysis::account_of(work));
}

TEST(Pages, AreHugeWhereMostOfAMappingIs) {
  collect::PageSizes pages;
  pages.read(
      "1000-5000 rw-p 00000000 00:00 0\nRss: 16 kB\nAnonHugePages: 12 kB\n"
      "5000-9000 rw-p 00000000 fe:01 7 /a-b\nRss: 16 kB\nAnonHugePages: 4 kB\n");
  EXPECT_TRUE(pages.is_huge(0x4fff));
  EXPECT_FALSE(pages.is_huge(0x5000));
  pages.read("2000-3000 rw-p 00000000 00:00 0\nRss: 4 kB\n");
  EXPECT_FALSE(pages.is_huge(0x2000));
}

TEST(Flags, ThatAreOnAreNeverAskedFor) {
  const auto missing = [](const char* producer, bool sse_only = false) {
    return analysis::Compiler({.compiler = producer, .sse_only = sse_only})
        .missing({"-O3", "-march=native", "-fno-math-errno"});
  };
  EXPECT_EQ(missing("GNU C17 12.2.0 -march=znver3 -O3 -ffast-math"), "");
  EXPECT_EQ(missing("GNU C17 12.2.0 -Ofast", true), "-march=native");
  EXPECT_EQ(missing("GNU C17 12.2.0 -O3 -O2 -fno-math-errno -fmath-errno"), "-O3 -fno-math-errno");
  EXPECT_EQ(missing("GNU Fortran2008 12.2.0 -O2"), "-O3");
  const char* rustc = "clang LLVM (rustc version 1.95.0)";
  EXPECT_EQ(missing(rustc, true), "RUSTFLAGS='-C target-cpu=native'");
  EXPECT_EQ(analysis::Compiler({.compiler = rustc, .unoptimised = true, .sse_only = true})
                .missing({"-O3", "-march=native"}),
            "RUSTFLAGS='-C target-cpu=native' cargo build --release");
}

}  // namespace
}  // namespace rafter::coresim
