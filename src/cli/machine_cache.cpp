#include "cli/machine_cache.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "base/terminal.h"
#include "machine/machine.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

namespace fs = std::filesystem;

fs::path entry_path() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  const fs::path root = cache != nullptr && *cache == '/'
                            ? fs::path(cache)
                            : fs::path(home != nullptr ? home : "/nonexistent") / ".cache";
  return root / "rafter" /
         fmt::format("machine-{:016x}.rafter", std::hash<std::string>()(machine::identity()));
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
  try {
    const fs::path path = entry_path();
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    store::write_profile(profile, OutputFile(path));
  } catch (const Error& error) {
    say(fmt::format("{}; set XDG_CACHE_HOME to a writable folder to measure only once",
                    error.what()));
  }
  return profile;
}

}  // namespace rafter::cli
