#include "cli/machine_cache.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "analysis/scaling/saturation.h"
#include "base/error.h"
#include "base/terminal.h"
#include "gpu_roofs/measure.h"
#include "machine/machine.h"
#include "machine/second_try.h"
#include "machine/sizes.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

namespace fs = std::filesystem;

fs::path folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const fs::path root = cache != nullptr && *cache == '/'
                            ? fs::path(cache)
                            : fs::path(home != nullptr ? home : "/nonexistent") / ".cache";
  return root / "rafter";
}

const std::string& own_type() {
  static const std::string type = machine::node_type();
  return type;
}

fs::path entry_path(const std::string& gpu = "", const std::string& type = own_type()) {
  return folder() /
         (gpu.empty() ? fmt::format("machine-{}-{}.rafter", type, machine::allowance())
                      : fmt::format("gpu-{}-{:016x}.rafter", type, std::hash<std::string>()(gpu)));
}

std::optional<Profile> entry_at(const fs::path& path) {
  try {
    Profile profile = store::read_profile(path);
    const bool is_whole = profile.devices.size() == 1 &&
                          (profile.devices[0].kind == DeviceKind::gpu ||
                           (profile.devices[0].caches.size() >= 2 && profile.devices[0].core));
    return is_whole ? std::optional(std::move(profile)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<Profile> widest_entry(const std::string& type) {
  std::optional<Profile> widest;
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder(), ignored)) {
    if (!path.filename().string().starts_with("machine-" + type)) continue;
    auto entry = entry_at(path);
    if (entry && (!widest || entry->devices[0].allowed_cpus > widest->devices[0].allowed_cpus))
      widest = std::move(entry);
  }
  return widest;
}

void keep(const Profile& profile, const fs::path& path) {
  try {
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    store::write_profile(profile, OutputFile(path));
  } catch (const Error& error) {
    say(fmt::format("{}; set XDG_CACHE_HOME to a writable folder to measure only once",
                    error.what()));
  }
}

Profile measured_machine() {
  const machine::Machine measured = machine::measure();
  return {.devices = {measured.device}, .warnings = measured.warnings};
}

void keep_machine(const Profile& profile) {
  const std::optional<Profile> earlier = cached_machine();
  if (machine::was_disturbed(profile) && earlier && !machine::was_disturbed(*earlier))
    return say("the machine is busy, so the roofs in the cache stay as they were");
  keep(profile, entry_path());
}

// Measured again, if they were disturbed and now would not be.
Profile confirmed(Profile profile) {
  const auto again =
      machine::second_try(profile, entry_path().replace_extension("tries"), machine::is_quiet, [] {
        say("measuring the roofs again, because the machine was busy the last time");
        return measured_machine();
      });
  if (again) keep_machine(*again);
  return again.value_or(std::move(profile));
}

}  // namespace

std::optional<Profile> cached_machine() { return entry_at(entry_path()); }

Profile own_machine() {
  std::optional<Profile> cached = cached_machine();
  Profile profile = cached ? confirmed(std::move(*cached)) : measure_machine();
  profile.job.node_type = own_type();
  return profile;
}

Profile machine_of_rank(int neighbours) {
  const auto [bare, instances] = machine::unmeasured();
  Profile profile =
      widest_entry(own_type())
          .value_or(Profile{
              .devices = {bare},
              .warnings = {{"no-roofs",
                            "There are no roofs, because ranks never measure them. Run 'rafter "
                            "machine' once on a node of this type, and then 'rafter merge'."}}});
  profile.job.node_type = own_type();
  for (Cache& cache : profile.devices[0].caches) {
    if (cache.level == Level::l3) cache.size_bytes /= (neighbours + instances - 1) / instances;
  }
  return profile;
}

void add_missing_roofs(Profile& profile) {
  const std::string& type = profile.job.node_type;
  for (Device& device : profile.devices) {
    const bool is_gpu = device.kind == DeviceKind::gpu;
    // Nsight Compute's peaks come with no latencies.
    if (!device.latencies.empty()) continue;
    std::optional<Profile> entry =
        is_gpu ? entry_at(entry_path(device.name, type)) : widest_entry(type);
    if (!entry && type == own_type())
      entry = is_gpu ? Profile{.devices = {gpu_called(device.name, true)}} : measure_machine();
    if (!entry || entry->devices[0].roofs.empty()) continue;
    Device& measured = entry->devices[0];
    if (!is_gpu) measured.caches = device.caches;
    std::tie(measured.copies, measured.crowding) = std::pair(device.copies, device.crowding);
    device = std::move(measured);
    profile.warnings.insert(profile.warnings.end(), entry->warnings.begin(), entry->warnings.end());
  }
  if (!profile.devices.empty() && !profile.devices[0].roofs.empty())
    std::erase_if(profile.warnings,
                  [](const Warning& warning) { return warning.id == "no-roofs"; });
}

Profile measure_machine() {
  say("measuring this machine's roofs, which takes some seconds");
  Profile profile = measured_machine();
  keep_machine(profile);
  return confirmed(std::move(profile));
}

void measure_further(bool on_cpu, bool sizes, Profile& profile) {
  const std::vector<Warning> of_cpu = profile.warnings;
  if (sizes) machine::measure_sizes(profile);
  gpu_roofs::measure_all({.on_cpu = on_cpu, .sizes = sizes}, profile);
  const analysis::Findings findings = analysis::examine(profile);
  for (const analysis::Saturation& curve : saturations_of(profile, series_of(profile, findings))) {
    std::optional<double>& bytes = profile.devices[curve.kernel->device].saturation_bytes;
    if (curve.fit.saturation_bytes)
      bytes = std::max(bytes.value_or(0), curve.fit.saturation_bytes->value);
  }
  for (const Device& device : profile.devices) {
    if (device.kind == DeviceKind::gpu) {
      keep({.devices = {device}}, entry_path(device.name));
    } else if (sizes) {
      keep_machine({.devices = {device}, .warnings = of_cpu});
    }
  }
}

Device gpu_called(const std::string& name, bool may_measure) {
  if (std::error_code ignored; may_measure && !fs::exists(entry_path(name), ignored)) {
    say(fmt::format("measuring the roofs of {}, which takes some seconds", name));
    Profile measured;
    gpu_roofs::measure_all({.only = name}, measured);
    if (!measured.devices.empty()) keep({.devices = measured.devices}, entry_path(name));
    for (const Warning& warning : measured.warnings) say(warning.text);
  }
  const auto cached = entry_at(entry_path(name));
  return cached ? cached->devices.front() : Device{name, DeviceKind::gpu, 0};
}

}  // namespace rafter::cli
