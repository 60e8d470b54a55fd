// Joins passes that were recorded one by one.
#pragma once

#include "model/profile.h"

namespace rafter::merge {

// `later` is of the traffic pass or the gpu pass alone, and of the same ranks as `earlier`.
Profile join_passes(Profile earlier, Profile later);

}  // namespace rafter::merge
