#include "record/gpu/gpu_recording.h"

#include <fmt/format.h>

#include <span>

#include "base/install.h"
#include "base/library.h"
#include "mangling/demangle.h"
#include "model/launches.h"
#include "record/gpu/gpu_rows.h"
#include "wire/gpu.h"

namespace rafter::record {

namespace {

// The rows are in the order of the device's kernels. Without a time pass, all is of the only rank.
void add_rank_shares(const std::string& uuid, const GpuDevice& device, std::span<Kernel> rows,
                     Job& job) {
  for (std::size_t index = 0; const auto& [name, seen] : device.kernels) {
    Kernel& kernel = rows[index++];
    double flops = 0;
    for (const auto& [precision, count] : kernel.self.flops.value_or(std::map<Precision, double>()))
      flops += precision == Precision::int8 ? 0 : count;
    for (Rank& rank : job.ranks) {
      const auto own = seen.seconds_by_rank.find(rank.number);
      if (job.ranks.size() > 1 && own == seen.seconds_by_rank.end()) continue;
      const double all = kernel.self.seconds.value_or(0);
      const double seconds = job.ranks.size() > 1 ? own->second : all;
      kernel.ranks[rank.number] = {seconds, all > 0 ? flops * seconds / all : 0};
      if (!rank.gpu && uuid != device.name)
        rank.gpu = fmt::format("{:02x}", fmt::join(std::as_bytes(std::span(uuid)), ""));
    }
  }
}

// Whether the first run launched that kernel, but never as the second did.
bool has_new_shape(const import::Entry& entry, const GpuActivity& activity) {
  bool is_launched = false;
  for (const auto& [uuid, device] : activity.devices) {
    const auto kernel = device.kernels.find(entry.name);
    if (kernel == device.kernels.end() || entry.launches.empty()) continue;
    is_launched = true;
    for (const auto& [shape, group] : kernel->second.groups) {
      if (may_be_among(entry.launches[0], group.launches)) return false;
    }
  }
  return is_launched;
}

}  // namespace

void GpuRecording::watch(Session& session) {
  if (!Library("libcuda.so.1")) return;
  const std::filesystem::path library = injected_file("librafter-cupti.so");
  if (!std::filesystem::exists(library)) {
    return session.warn(
        {"gpu-not-timed",
         "Any GPU kernels are missing: this Rafter was built without the CUDA toolkit."});
  }
  const std::filesystem::path& folder = folder_.emplace().path();
  environment_ = session.command.environment;
  for (const auto& [name, value] : {std::pair("CUDA_INJECTION64_PATH", library),
                                    {"NVTX_INJECTION64_PATH", library},
                                    {wire::gpu_folder_variable, folder}}) {
    const std::string start = fmt::format("{}=", name);
    std::erase_if(session.command.environment,
                  [&](const std::string& entry) { return entry.starts_with(start); });
    session.command.environment.push_back(start + value.string());
  }
  meter_.emplace([folder] {
    std::error_code ignored;
    return !std::filesystem::is_empty(folder, ignored);
  });
}

void GpuRecording::stop_watching(Session& session) {
  if (!folder_) return;
  session.command.environment = environment_;
  meter_->stop();
  activity_ = read_activity(folder_->path(), session);
  folder_.reset();
  for (const auto& [uuid, device] : activity_.devices) {
    for (const auto& [name, kernel] : device.kernels) {
      for (const auto& [path, seconds] : kernel.seconds_by_path) launch_nodes_[path];
    }
  }
}

void GpuRecording::say_what_a_second_run_adds(Session& session) const {
  if (!has_kernels()) return;
  session.warn({"gpu-not-counted",
                fmt::format("The GPU's kernels have only times. Their FLOPs, bytes, bounds and "
                            "variables need a second run, under Nsight Compute: {}.",
                            session.ranks.is_under_launcher()
                                ? "run another job with '--pass gpu', and merge the files of both"
                                : "record with --twice")});
}

std::optional<Ending> GpuRecording::measure(Session& session, int input, int status,
                                            double patience) {
  WorkPass pass = run_work_pass(session, activity_, input, patience);
  measured_ = std::move(pass.reading);
  for (const Warning& warning : measured_.warnings) session.warn(warning);
  for (const import::Entry& entry : measured_.entries) {
    const bool ended_alike = pass.ending->status == status;
    if (ended_alike && !has_new_shape(entry, activity_)) continue;
    const std::string& name = *differing_.insert(mangling::demangle(entry.name)).first;
    session.warn(
        {"passes-disagree",
         fmt::format("The program did different work under Nsight Compute: {}. So there is no "
                     "rate. Make both runs do the same work.",
                     ended_alike ? name.substr(0, name.find('(')) + " had another launch shape"
                                 : fmt::format("it ended with status {}, then {}", status,
                                               pass.ending->status))});
  }
  return pass.ending;
}

Ending GpuRecording::measure_alone(Session& session) {
  WorkPass pass = run_work_pass_alone(session);
  measured_ = std::move(pass.reading);
  for (const Warning& warning : measured_.warnings) session.warn(warning);
  for (const import::Entry& entry : measured_.entries) {
    if (entry.launches.empty() || !entry.launches[0].seconds) continue;
    const Launches& launches = entry.launches[0];
    GpuDevice& device = activity_.devices[entry.machine.name];
    device.name = entry.machine.name;
    GpuKernel& kernel = device.kernels[entry.name];
    kernel.groups[launches.grid + " " + launches.block] = {launches, 0, 0, 1};
    kernel.seconds_by_path[CallPaths::root] += *launches.seconds;
    launch_nodes_[CallPaths::root];
  }
  return *pass.ending;
}

void GpuRecording::add_rows(Session& session, const GpuRoofs& roofs, bool keep_source,
                            Profile& profile) {
  for (const auto& [uuid, seen] : activity_.devices) {
    Device device = roofs(seen.name);
    // Nsight Compute's peaks stand in for the roofs that could not be measured.
    for (const Roof& roof : measured_.devices[{DeviceKind::gpu, seen.name}].roofs) {
      if (std::ranges::count(device.roofs, roof.name, &Roof::name) == 0)
        device.roofs.push_back(roof);
    }
    const auto means = meter_ ? meter_->between(uuid, seen.first, seen.last) : std::nullopt;
    if (means) device.clock_hz = means->clock_hz;
    profile.devices.push_back(std::move(device));
    const std::size_t first = profile.kernels.size();
    add_gpu_rows({seen, activity_.regions, measured_, launch_nodes_,
                  means ? std::optional(means->watts) : std::nullopt, keep_source},
                 session, profile);
    for (Kernel& kernel : std::span(profile.kernels).subspan(first)) {
      kernel.joinable = kernel.kind == KernelKind::region ? differing_.empty()
                                                          : !differing_.contains(kernel.name);
    }
    add_rank_shares(uuid, seen, std::span(profile.kernels).subspan(first), profile.job);
  }
}

}  // namespace rafter::record
