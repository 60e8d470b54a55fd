// The GPU's part of a recording. On a machine with no NVIDIA driver it does nothing.
#pragma once

#include <memory>

#include "base/scratch_folder.h"
#include "record/gpu/power.h"
#include "record/gpu/work_pass.h"
#include "record/record.h"

namespace rafter::record {

class GpuRecording {
 public:
  // Around the first pass. Between them the session's command has CUDA's variables for injection.
  void watch(Session& session);
  void stop_watching(Session& session);

  bool has_kernels() const { return !activity_.devices.empty(); }
  // For a recording that has kernels and will not measure them.
  void say_what_a_second_run_adds(Session& session) const;
  // `status` is the time pass's, and `patience` as in Streams.
  std::optional<Ending> measure(Session& session, int input, int status, double patience);
  // With no time pass before it, the kernels are the launches that it measured.
  Ending measure_alone(Session& session);

  // For the tree of callers, which fills in its nodes' ids.
  std::map<PathId, int>& launch_nodes() { return launch_nodes_; }
  void add_rows(Session& session, const GpuRoofs& roofs, bool keep_source, Profile& profile);

 private:
  std::vector<std::string> environment_;
  std::optional<ScratchFolder> folder_;
  std::optional<PowerMeter> meter_;
  GpuActivity activity_;
  import::Reading measured_;
  std::map<PathId, int> launch_nodes_;
  std::set<std::string> differing_;  // the kernels that did other work in the second run
};

}  // namespace rafter::record
