// What the CUPTI library saw, summed by kernel and launch shape.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "collect/gpu/process_trace.h"
#include "collect/places/registry.h"
#include "launch/target.h"

namespace rafter::collect {

// The launches of one kernel with one shape, or the copies in one direction.
struct LaunchGroup {
  Launches launches;
  double squares = 0;  // of their seconds
  double bytes = 0;    // of copies
  bool is_of_copies = false;
  std::map<int, std::pair<double, double>> by_region;  // launches and seconds
};

struct GpuAllocation {
  std::vector<symbols::CodeAddress> path;
  double bytes = 0;
};

struct GpuKernel {
  std::map<std::string, LaunchGroup> groups;  // by shape
  std::map<PathId, double> seconds_by_path;
  std::map<int, double> seconds_by_rank;
  std::map<int, GpuAllocation> arguments;  // that the first launch's pointers led into, by offset
  std::set<std::uint32_t> streams;
  double in_graphs = 0;  // launches
};

struct GpuRegion {
  std::string name;
  int parent = -1;
  double calls = 0;
};

struct GpuDevice {
  std::string name;
  double first = 1e300;  // when it was busy, in monotonic seconds
  double last = 0;
  std::optional<double> watts;  // meanwhile, on average
  std::optional<double> clock_hz;
  std::map<std::string, GpuKernel> kernels;  // by mangled name
};

struct GpuActivity {
  std::map<std::string, GpuDevice> devices;  // by UUID
  std::vector<GpuRegion> regions;            // a parent before its children
  std::vector<ProcessTrace> processes;       // in monotonic seconds
};

// Of a window, only what began in it.
GpuActivity read_activity(const std::filesystem::path& folder, Registry& registry,
                          const launch::Ending& ending);

}  // namespace rafter::collect
