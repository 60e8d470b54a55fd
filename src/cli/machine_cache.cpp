#include "cli/machine_cache.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/terminal.h"
#include "gpu_roofs/measure.h"
#include "machine/machine.h"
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
    if (profile.devices.size() == 1 && profile.devices[0].caches.size() >= 2) return profile;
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

void measure_gpus(bool on_cpu, Profile& profile) {
  for (const Device& device : gpu_roofs::measure_all({.on_cpu = on_cpu}, profile.warnings)) {
    keep({.devices = {device}}, entry_path(device.name));
    profile.devices.push_back(device);
  }
}

Device gpu_called(const std::string& name) {
  if (std::error_code ignored; !fs::exists(entry_path(name), ignored)) {
    say(fmt::format("measuring the roofs of {}, which takes some seconds", name));
    std::vector<Warning> warnings;
    for (const Device& device : gpu_roofs::measure_all({.only = name}, warnings))
      keep({.devices = {device}}, entry_path(name));
    for (const Warning& warning : warnings) say(warning.text);
  }
  try {
    const Profile cached = store::read_profile(entry_path(name));
    return cached.devices.empty() ? Device{name, DeviceKind::gpu, 0} : cached.devices.front();
  } catch (const Error&) {
    return {name, DeviceKind::gpu, 0};
  }
}

}  // namespace rafter::cli
