// Joins a GPU's times with the few launches that were measured, and scales those up.
#pragma once

#include "import/reading.h"
#include "record/gpu/activity.h"

namespace rafter::record {

struct GpuFacts {
  const GpuDevice& device;
  const std::vector<GpuRegion>& regions;
  const import::Reading& measured;
  const std::map<PathId, int>& launch_nodes;
  std::optional<double> watts;
  bool keep_source = true;
};

// For the profile's last device.
void add_gpu_rows(const GpuFacts& facts, Session& session, Profile& profile);

}  // namespace rafter::record
