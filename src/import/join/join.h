// Makes one profile of what several files say.
#pragma once

#include <map>

#include "import/reading.h"

namespace rafter::import {

// `roofs` are those of --machine.
Profile join(Readings readings, const std::map<Machine, Device>& roofs = {});

}  // namespace rafter::import
