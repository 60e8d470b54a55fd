// The advice that no sample report shows, on made-up figures.
#include <gmock/gmock.h>

#include "analysis/advice/advice.h"

namespace rafter::test {
namespace {

using testing::ElementsAre;

// Of a kernel that takes a second, far from its roofs, with one variable.
std::vector<std::string> advice_after(const std::function<void(Kernel&, DataObject&)>& change) {
  Profile profile{
      .devices = {{.name = "gpu",
                   .kind = DeviceKind::gpu,
                   .roofs = {{"DRAM", RoofKind::bandwidth, {}, Level::dram, {}, 0, 0, 1e12}}}},
      .objects = {{"x", ObjectKind::device}}};
  Kernel& kernel = profile.kernels.emplace_back(Kernel{.id = 1,
                                                       .kind = KernelKind::gpu,
                                                       .name = "k",
                                                       .self = {.seconds = 1,
                                                                .instructions = 1e9,
                                                                .lane_instructions = 32e9,
                                                                .bytes = {{Level::dram, 1e10}}}});
  kernel.uses = {{.loaded_bytes = 1e10, .device = {.stall_share = 0.5}}};
  kernel.evidence.counters["sm__warps_active.avg.pct_of_peak_sustained_active"] = 90;
  change(kernel, profile.objects[0]);
  std::vector<std::string> ids;
  for (const analysis::Advice& advice : analysis::advise(profile, analysis::examine(profile)))
    ids.push_back(advice.id);
  return ids;
}

TEST(GpuAdvice, FollowsEachSymptom) {
  EXPECT_THAT(advice_after([](Kernel&, DataObject&) {}), testing::IsEmpty());
  EXPECT_THAT(
      advice_after([](Kernel& kernel, DataObject&) { kernel.uses[0].device.uniform_bytes = 1e10; }),
      ElementsAre("uniform-reads"));
  EXPECT_THAT(advice_after([](Kernel& kernel, DataObject&) {
                kernel.uses[0].stored_bytes = kernel.uses[0].device.accumulated_bytes = 1e10;
              }),
              ElementsAre("global-accumulation"));
  EXPECT_THAT(advice_after([](Kernel&, DataObject& object) { object.kind = ObjectKind::local; }),
              ElementsAre("register-spills"));
  EXPECT_THAT(
      advice_after([](Kernel& kernel, DataObject&) { kernel.self.lane_instructions = 8e9; }),
      ElementsAre("divergence"));
  EXPECT_THAT(advice_after([](Kernel& kernel, DataObject&) {
                kernel.evidence.counters.begin()->second = 10;
              }),
              ElementsAre("low-occupancy"));
}

}  // namespace
}  // namespace rafter::test
