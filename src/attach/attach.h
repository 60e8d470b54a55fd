// Brings the translator into a running process, and threads out of it; see wire/attach.h.
#pragma once

#include <sys/types.h>

#include "attach/tracing/obstacle.h"
#include "wire/arena.h"

namespace rafter::attach {

// Its heartbeat must be going. Returns whether all threads now run in the translator; if not, the
// head has the refusal. Throws Obstacle. Unless it returns true, the process must then be let go.
bool take_over(pid_t process, wire::ArenaHead& head);

// Once the process has been let go: sends its threads that are asleep in the translator back to the
// program, where they sleep on. Returns whether there were any. Where tracing is forbidden, each
// leaves when it wakes.
bool release_sleepers(pid_t process, wire::WayOut way_out);

}  // namespace rafter::attach
