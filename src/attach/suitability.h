#pragma once

#include <sys/types.h>

namespace rafter::attach {

// Throws Obstacle where what /proc shows of the process says that the translator could harm it.
void check_suitable(pid_t process);

}  // namespace rafter::attach
