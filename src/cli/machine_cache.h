// The roofs of this machine, kept under XDG_CACHE_HOME as a profile with no run. Entries are named
// by the type of node and appear by renaming, so many hosts may share the folder.
#pragma once

#include <optional>

#include "model/profile.h"

namespace rafter::cli {

// Nothing if there is no entry for this machine, or if it cannot be read.
std::optional<Profile> cached_machine();

// Measures, and replaces the entry, though never a good one by one from a busy machine. A cache
// that cannot be written is reported, not an error.
Profile measure_machine();

// From the cache; measured now if there are none, or if those are in doubt and the machine is
// quiet.
Profile own_machine();

// Never measures. It has the roofs of as much of the node as were measured, and one rank's part of
// L3.
Profile machine_of_rank(int neighbours);

// Those that ranks found no entry for: from the cache, or measured if this is their type of node.
void add_missing_roofs(Profile& profile);

// Adds and caches every GPU, or with `on_cpu` also OpenCL's processors; and with `sizes` each
// device's curves of throughput.
void measure_further(bool on_cpu, bool sizes, Profile& profile);

// From the cache, or else measured now if that may be.
Device gpu_called(const std::string& name, bool may_measure);

}  // namespace rafter::cli
