// Watches a GPU during a program's first run. On a machine with no NVIDIA driver it does nothing.
#pragma once

#include "base/scratch_folder.h"
#include "collect/gpu/activity.h"
#include "collect/gpu/power.h"
#include "launch/command.h"
#include "sass/measurement.h"

namespace rafter::collect {

class GpuWatch {
 public:
  // Gives the command CUDA's variables for injection.
  GpuWatch(launch::Command& command, Registry& registry);

  // In a forked child, which has no thread that watches the power.
  void become_copy() { is_copy_ = true; }
  // A program that runs on is then no longer watched, unless this is a copy.
  GpuActivity finish(Registry& registry, const launch::Ending& ending);

 private:
  std::optional<ScratchFolder> folder_;
  std::optional<PowerMeter> meter_;
  bool is_copy_ = false;
};

// With no run that watched, the kernels are the launches that were measured.
GpuActivity activity_of(const sass::Measurement& measured);

}  // namespace rafter::collect
