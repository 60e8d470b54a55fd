#include "analysis/operators.h"

#include <algorithm>

namespace rafter::analysis {
namespace {

bool has_counts(const Kernel& kernel) { return kernel.self.flops || !kernel.self.bytes.empty(); }

}  // namespace

std::set<int> devices_by_operator(const Profile& profile) {
  std::set<int> devices;
  for (const Kernel& kernel : profile.kernels) {
    if (kernel.op && has_counts(kernel)) devices.insert(kernel.device);
  }
  for (const Kernel& kernel : profile.kernels) {
    if (kernel.kind == KernelKind::gpu && has_counts(kernel)) devices.erase(kernel.device);
  }
  return devices;
}

std::map<int, Launched> launched_by_operators(const Profile& profile) {
  std::map<int, Launched> sums;
  for (const Kernel& row : profile.kernels) {
    if (!row.op) continue;
    for (const auto& [id, launched] : row.op->launched) {
      sums[id].launches += launched.launches;
      sums[id].seconds += launched.seconds;
    }
  }
  return sums;
}

void prefer_measured(const Profile& profile, std::vector<Work>& sums) {
  const std::map<int, Launched> all = launched_by_operators(profile);
  const auto is_its_own = [&](const auto& entry) {
    const Kernel& kernel = profile.kernels[entry.first - 1];
    return has_counts(kernel) && kernel.joinable && kernel.calls > 0 &&
           entry.second.launches >= std::max(all.at(entry.first).launches, *kernel.calls);
  };
  for (const Kernel& row : profile.kernels) {
    if (!row.op || row.op->launched.empty() || !std::ranges::all_of(row.op->launched, is_its_own))
      continue;
    Work measured;
    bool has_flops = true;
    bool has_bytes = true;
    for (const auto& [id, launched] : row.op->launched) {
      const Kernel& kernel = profile.kernels[id - 1];
      measured += scaled_counts(kernel.self, launched.launches / *kernel.calls);
      has_flops = has_flops && kernel.self.flops;
      has_bytes = has_bytes && kernel.self.bytes.contains(Level::dram);
    }
    Work& work = sums[row.id - 1];
    if (has_flops)
      std::tie(work.flops, work.mix, work.method.flops) =
          std::tie(measured.flops, measured.mix, measured.method.flops);
    if (has_bytes)
      std::tie(work.bytes, work.method.bytes) = std::tie(measured.bytes, measured.method.bytes);
  }
}

std::optional<BusBandwidth> bus_bandwidth(const Kernel& row) {
  if (!row.op || !(row.op->bus_bytes > 0) || !(row.op->least_seconds > 0) || !row.calls)
    return std::nullopt;
  return BusBandwidth{*row.op->bus_bytes * *row.calls / summed_seconds(row.self),
                      *row.op->bus_bytes / row.op->least_seconds};
}

std::vector<UnknownWork> unknown_work(const Profile& profile, int device) {
  double whole = 0;
  for (const GpuTime& gpu : profile.gpus)
    whole += gpu.device == device ? gpu.whole.kernel_seconds : 0;
  double unowned = whole;
  std::map<std::optional<Lack>, std::map<std::string, double>> seconds;
  for (const Kernel& row : profile.kernels) {
    if (!row.op || row.device != device || is_communication(row.op->kind)) continue;
    unowned -= summed_seconds(row.self);
    if (row.op->lack) seconds[row.op->lack][row.name] += summed_seconds(row.self);
  }
  std::vector<UnknownWork> all;
  if (whole <= 0) return all;
  if (unowned > 1e-6 * whole) all.push_back({.share = unowned / whole});
  for (const auto& [lack, by_name] : seconds) {
    UnknownWork& part = all.emplace_back(UnknownWork{lack});
    for (const auto& [name, time] : by_name) {
      part.share += time / whole;
      part.names.push_back(name);
    }
    std::ranges::stable_sort(part.names, std::greater(),
                             [&](const std::string& name) { return by_name.at(name); });
  }
  std::ranges::stable_sort(all, std::greater(), &UnknownWork::share);
  return all;
}

}  // namespace rafter::analysis
