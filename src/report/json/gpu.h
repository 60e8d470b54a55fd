#pragma once

#include "report/values.h"

namespace rafter::report {

// Adds `gpus` to a report, and to its devices and kernels what is a GPU's or an operator's.
void add_gpus(const Profile& profile, Json& root);

}  // namespace rafter::report
