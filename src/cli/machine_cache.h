// The roofs of this machine, kept under XDG_CACHE_HOME as a profile with no run.
#pragma once

#include <optional>

#include "model/profile.h"

namespace rafter::cli {

// Nothing if there is no entry for this machine, or if it cannot be read.
std::optional<Profile> cached_machine();

// Measures, and replaces the entry. A cache that cannot be written is reported, not an error.
Profile measure_machine();

// Adds and caches every GPU, or with `on_cpu` also OpenCL's processors; and with `sizes` each
// device's curves of throughput.
void measure_further(bool on_cpu, bool sizes, Profile& profile);

// From the cache, or else measured now.
Device gpu_called(const std::string& name);

}  // namespace rafter::cli
