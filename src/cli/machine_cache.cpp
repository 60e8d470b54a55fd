#include "cli/machine_cache.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "analysis/scaling/saturation.h"
#include "base/error.h"
#include "base/terminal.h"
#include "gpu_roofs/measure.h"
#include "machine/machine.h"
#include "machine/sizes.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

namespace fs = std::filesystem;

fs::path entry_path(const std::string& gpu = "") {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const fs::path root = cache != nullptr && *cache == '/'
                            ? fs::path(cache)
                            : fs::path(home != nullptr ? home : "/nonexistent") / ".cache";
  return root / "rafter" /
         fmt::format("machine-{:016x}.rafter", std::hash<std::string>()(machine::identity() + gpu));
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

}  // namespace

std::optional<Profile> cached_machine() {
  try {
    Profile profile = store::read_profile(entry_path());
    if (profile.devices.size() == 1 && profile.devices[0].caches.size() >= 2 &&
        profile.devices[0].clock_hz)
      return profile;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Profile measure_machine() {
  say("measuring this machine's roofs, which takes some seconds");
  const machine::Machine measured = machine::measure();
  Profile profile{.devices = {measured.device}, .warnings = measured.warnings};
  keep(profile, entry_path());
  return profile;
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
    const bool is_gpu = device.kind == DeviceKind::gpu;
    if (is_gpu || sizes)
      keep({.devices = {device}, .warnings = is_gpu ? std::vector<Warning>() : of_cpu},
           entry_path(is_gpu ? device.name : ""));
  }
}

Device gpu_called(const std::string& name) {
  if (std::error_code ignored; !fs::exists(entry_path(name), ignored)) {
    say(fmt::format("measuring the roofs of {}, which takes some seconds", name));
    Profile measured;
    gpu_roofs::measure_all({.only = name}, measured);
    if (!measured.devices.empty()) keep({.devices = measured.devices}, entry_path(name));
    for (const Warning& warning : measured.warnings) say(warning.text);
  }
  try {
    const Profile cached = store::read_profile(entry_path(name));
    return cached.devices.empty() ? Device{name, DeviceKind::gpu, 0} : cached.devices.front();
  } catch (const Error&) {
    return {name, DeviceKind::gpu, 0};
  }
}

}  // namespace rafter::cli
