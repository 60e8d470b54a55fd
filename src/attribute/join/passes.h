// Joins two passes, whether `record` ran both or `merge` reads their files.
#pragma once

#include "attribute/join/agreement.h"

namespace rafter::attribute {

// `later` is of the traffic pass or the gpu pass alone, and of the same ranks as `earlier`.
Profile join_passes(Profile earlier, Profile later, const Recount& recount = nullptr);

}  // namespace rafter::attribute
