// The tables of events and formulas, and what is made of counts, without any PMU.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <perfmon/pfmlib.h>

#include <algorithm>
#include <cmath>

#include "base/install.h"
#include "collect/counters/counter_sampler.h"
#include "support/command.h"

namespace rafter {
namespace {

using counters::Chip;
using counters::Counts;

Chip chip_called(const std::string& id) {
  const std::vector<Chip> chips = counters::read_chips(data_file("chips.toml"));
  return *std::ranges::find_if(chips, [&](const Chip& chip) { return chip.is(id); });
}

// The units of several makers, as sysfs describes them.
class Units {
 public:
  explicit Units(const char* arm = "armv8_pmuv3_0") {
    for (const char* unit :
         {"cpu", "cpu_core", "cpu_atom", "uncore_imc_0", "uncore_imc_1", "amd_df", "amd_umc_0"}) {
      add(unit, {{"format/event", "config:0-7,32-35"},
                 {"format/umask", "config:8-15"},
                 {"format/rdwrmask", "config:8-9"}});
    }
    add(arm, {{"format/event", "config:0-15"}});
    add("cpu_core", {{"cpus", "0-2,5"}});
    add("power", {{"cpumask", "0,8"},
                  {"format/event", "config:0-7"},
                  {"events/energy-pkg", "event=0x02"},
                  {"events/energy-pkg.scale", "2.5e-10"}});
  }
  collect::EventPlan plan(const std::string& id) const {
    return collect::events_of(chip_called(id), folder_.path());
  }
  counters::Unit unit(const std::string& name) const {
    return counters::Unit::all_called(folder_.path(), name).at(0);
  }

 private:
  void add(const std::string& unit, std::map<std::string, std::string> files) const {
    files["type"] = "4";
    for (const auto& [name, text] : files) {
      std::filesystem::create_directories((folder_.path() / unit / name).parent_path());
      test::write_file(folder_.path() / unit / name, text + "\n");
    }
  }

  test::TemporaryFolder folder_;
};

TEST(Chips, AreFoundFromCpuinfo) {
  EXPECT_EQ(
      chip_called(
          counters::chip_id(
              "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 143\nmodel name\t: Xeon\n"))
          .name,
      "Sapphire Rapids");
  EXPECT_EQ(
      chip_called(counters::chip_id("vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 1\n"))
          .name,
      "Zen 3");
  EXPECT_EQ(chip_called(counters::chip_id("CPU implementer\t: 0x41\nCPU part\t: 0xd4f\n")).name,
            "Neoverse V2");
  EXPECT_EQ(chip_called("AuthenticAMD-19-11").name, "Zen 4");
  EXPECT_EQ(chip_called("AuthenticAMD-19-90").name, "Zen 4");
  EXPECT_EQ(chip_called("AuthenticAMD-1a-50").name, "an unknown processor");
  EXPECT_EQ(chip_called("GenuineIntel-6-3f").name, "an unknown processor");
}

TEST(Chips, HaveTheCodesThatLibpfmHas) {
#ifndef __x86_64__
  GTEST_SKIP() << "this build of libpfm4 has no tables for x86";
#endif
  setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
  ASSERT_EQ(pfm_initialize(), PFM_SUCCESS);
  const Units units;
  int checked = 0;
  for (const Chip& chip : counters::read_chips(data_file("chips.toml"))) {
    for (const counters::ChipEvent& event : chip.events) {
      if (chip.libpfm_name.empty() || event.libpfm_name.empty()) continue;
      const std::string name =
          event.socket_wide ? event.libpfm_name : chip.libpfm_name + "::" + event.libpfm_name;
      std::array<std::uint64_t, 4> codes{};
      pfm_pmu_encode_arg_t encoded{
          .codes = codes.data(), .size = sizeof encoded, .count = codes.size()};
      ASSERT_EQ(pfm_get_os_event_encoding(name.c_str(), PFM_PLM3, PFM_OS_NONE, &encoded),
                PFM_SUCCESS)
          << name;
      EXPECT_EQ(units.unit(event.unit).encode(event.terms)->config[0], codes[0] & 0xf0000ffff)
          << name;
      ++checked;
    }
  }
  EXPECT_GT(checked, 60);
}

TEST(Units, EncodeScatteredFieldsAndNamedEvents) {
  const Units units;
  EXPECT_EQ(units.unit("amd_df").encode("event=0x1c7,umask=0x38")->config[0], 0x1000038c7);
  EXPECT_EQ(units.unit("power").encode("energy-pkg")->scale, 2.5e-10);
  EXPECT_FALSE(units.unit("power").encode("energy-ram"));
  EXPECT_FALSE(units.unit("power").encode("event=0x100"));
  EXPECT_THAT(units.unit("cpu_core").cpus(), testing::ElementsAre(0, 1, 2, 5));
  EXPECT_EQ(units.plan("GenuineIntel-6-55").socket.size(),
            5);  // two channels, each way, and energy
}

// With every event counted once, a figure is the sum of its formula's weights.
TEST(Chips, EachGiveFlopsAndEveryLevel) {
  const Units units;
  using Wanted = std::map<std::string, double>;
  const Wanted server{{"flops.fp64", 15}, {"flops.fp32", 29},  {"bytes.L2", 128},
                      {"bytes.L3", 128},  {"bytes.DRAM", 128}, {"joules", 1}};
  const Wanted zen{{"flops.any", 1}, {"bytes.L2", 64}, {"bytes.L3", 192}, {"bytes.DRAM", 512}};
  const Wanted arm{{"flops.any", 3}, {"bytes.L2", 128}, {"bytes.L3", 128}, {"bytes.DRAM", 64}};
  for (const auto& [id, wanted] : std::map<std::string, Wanted>{
           {"GenuineIntel-6-55", server},
           {"GenuineIntel-6-6a", server},
           {"GenuineIntel-6-cf", server},
           {"GenuineIntel-6-ad", {{"flops.fp64", 15}, {"bytes.L2", 128}, {"bytes.DRAM", 256}}},
           {"arm-41-d0c", {{"bytes.L2", 128}, {"bytes.DRAM", 64}}},
           {"GenuineIntel-6-8f", {{"flops.fp16", 57}}},
           {"GenuineIntel-6-b7", {{"flops.fp64", 7}, {"bytes.L3", 128}}},
           {"AuthenticAMD-17-31", zen},
           {"AuthenticAMD-19-21", zen},
           {"AuthenticAMD-19-61", {{"flops.any", 1}, {"bytes.DRAM", 128}}},
           {"AuthenticAMD-1a-02", {{"flops.fp64", 2}, {"flops.bf16", 1}}},
           {"arm-41-d40", arm},
           {"arm-41-d4f", arm}}) {
    const collect::EventPlan plan = units.plan(id);
    Counts counts{{"sve_granules", 2}};
    for (const auto* events : {&plan.core, &plan.socket}) {
      for (const collect::PlannedEvent& event : *events) counts[event.name] = 1;
    }
    counters::Figures figures = derive(counters::Formulas::named("cpu"), counts);
    for (const auto& [name, value] : wanted) {
      EXPECT_EQ(figures[name].value, value) << id << " " << name;
      EXPECT_THAT(figures[name].lacking, testing::IsEmpty()) << id;
    }
    EXPECT_EQ(figures["instructions"].value * figures["cycles"].value, 1) << id;
  }
}

TEST(Totals, AreScaledForTheTimeWithoutACounter) {
  const std::vector<collect::PlannedEvent> events{{"cycles"}, {"flops"}};
  const collect::CounterFacts facts = collect::core_totals(
      events, {{3, {{0, {300, 3}}, {1, {10, 1}}}}, {1, {{0, {100, 1}}, {1, {0, 0}}}}});
  EXPECT_EQ(facts.core, (Counts{{"cycles", 400}, {"flops", 40}}));
  EXPECT_THAT(facts.warnings.at(0).text, testing::HasSubstr("as little as 25%"));
}

TEST(Units, OfArmAreFoundUnderTheirCoresNames) {
  for (const char* name : {"armv8_neoverse_v1", "armv9_neoverse_n2"})
    EXPECT_EQ(Units(name).plan("arm-41-d40").core.size(), 9) << name;
}

TEST(Chips, TakeLoadLatencyAlone) {
  EXPECT_TRUE(collect::attributes_of({"load_latency"}, false).exclusive);
  EXPECT_FALSE(collect::attributes_of({"cycles"}, false).exclusive);
}

TEST(Totals, OfThrottledCountersAreUnknown) {
  collect::CounterFacts facts =
      collect::core_totals({{"cycles"}, {"flops"}}, {{1, {{0, {300, 1}}, {1, {10, 1, true}}}}});
  EXPECT_EQ(facts.core["cycles"], 300);
  EXPECT_TRUE(std::isnan(facts.core["flops"]));
  EXPECT_EQ(facts.warnings.at(0).id, "counters-throttled");

  collect::EventPlan plan{.core = {{"cycles", {.period = 1001}}}};
  collect::fit_periods(plan, 100'000);
  EXPECT_EQ(plan.core[0].encoding.period, 1001);
  collect::fit_periods(plan, 4000);
  EXPECT_EQ(plan.core[0].encoding.period, 25025);
}

TEST(Rings, OfANodesRanksShareTheUsersAllowance) {
  constexpr int cpus = 128;
  for (const int ranks : {2, 8, 128}) {
    collect::RingBudget budget{.cpus = cpus, .ranks = ranks, .own_bytes = 64 << 10};
    for (int cpu = 0; cpu < cpus / ranks; ++cpu) budget.allowed.push_back(cpu);
    EXPECT_EQ(budget.ring_bytes(), 256 << 10) << ranks;
    EXPECT_TRUE(budget.is_meant_for(0));
    EXPECT_FALSE(budget.is_meant_for(cpus - 1));
  }
  collect::RingBudget unbound{cpus, std::vector<int>(cpus), 128, SIZE_MAX};
  EXPECT_EQ(unbound.ring_bytes(), 32 << 10);
  unbound.ranks = 1;
  EXPECT_EQ(unbound.ring_bytes(), 2 << 20);
}

TEST(Totals, OfHybridCoresAreAddedOrUnknown) {
  const std::vector<collect::PlannedEvent> events{{"cycles"}, {"flops"}, {"cycles"}};
  const auto with_small_cores_for = [&](double seconds) {
    return collect::core_totals(
        events, {{1, {{0, {100, 1}}, {1, {7, 1}}}}, {seconds, {{2, {50 * seconds, seconds}}}}});
  };
  EXPECT_EQ(with_small_cores_for(0).core, (Counts{{"cycles", 100}, {"flops", 7}}));
  EXPECT_THAT(with_small_cores_for(0).warnings, testing::IsEmpty());
  EXPECT_EQ(with_small_cores_for(1).core["cycles"], 150);
  EXPECT_TRUE(std::isnan(with_small_cores_for(1).core["flops"]));
}

}  // namespace
}  // namespace rafter
