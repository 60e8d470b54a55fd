#include "collect/gpu/watch.h"

#include <fmt/format.h>
#include "base/install.h"
#include "base/library.h"
#include "wire/gpu.h"

namespace rafter::collect {

GpuWatch::GpuWatch(launch::Command& command, Registry& registry) {
  if (!Library("libcuda.so.1")) return;
  const std::filesystem::path library = injected_file("librafter-cupti.so");
  if (!std::filesystem::exists(library)) {
    registry.warn({"gpu-not-timed",
                   "Any GPU kernels are missing: this Rafter was built without the CUDA toolkit."});
    return;
  }
  const std::filesystem::path& folder = folder_.emplace().path();
  for (const auto& [name, value] : {std::pair("CUDA_INJECTION64_PATH", library),
                                    {"NVTX_INJECTION64_PATH", library},
                                    {wire::gpu_folder_variable, folder}}) {
    const std::string start = fmt::format("{}=", name);
    std::erase_if(command.environment,
                  [&](const std::string& entry) { return entry.starts_with(start); });
    command.environment.push_back(start + value.string());
  }
  meter_.emplace([folder] {
    std::error_code ignored;
    return !std::filesystem::is_empty(folder, ignored);
  });
}

GpuActivity GpuWatch::finish(Registry& registry, const launch::Ending& ending) {
  if (!folder_) return {};
  if (!is_copy_) meter_->stop();
  if (std::error_code ignored;
      !ending.has_status && !std::filesystem::is_empty(folder_->path(), ignored))
    std::this_thread::sleep_for(std::chrono::microseconds(3 * wire::gpu_flush_period_us));
  GpuActivity activity = read_activity(folder_->path(), registry, ending);
  if (is_copy_) return activity;
  folder_.reset();
  for (auto& [uuid, device] : activity.devices) {
    if (const auto means = meter_->between(uuid, device.first, device.last)) {
      device.watts = means->watts;
      device.clock_hz = means->clock_hz;
    }
  }
  return activity;
}

GpuActivity activity_of(const sass::Measurement& measured) {
  GpuActivity activity;
  for (const sass::MeasuredLaunches& each : measured.all) {
    GpuDevice& device = activity.devices[each.device];
    device.name = each.device;
    GpuKernel& kernel = device.kernels[each.kernel];
    kernel.groups[each.launches.grid + " " + each.launches.block] = {each.launches};
    kernel.seconds_by_path[CallPaths::root] += *each.launches.seconds;
  }
  return activity;
}

}  // namespace rafter::collect
