// The limits of `ulimit`, for messages.
#pragma once

#include <sys/resource.h>

#include <initializer_list>
#include <string>

namespace rafter {

// Those of RLIMIT_AS, RLIMIT_DATA, RLIMIT_FSIZE and RLIMIT_NPROC among `resources` that are set, as
// in "the limit 'ulimit -v 200000'"; or "the system's limits".
std::string limits_in_force(std::initializer_list<int> resources);

}  // namespace rafter
