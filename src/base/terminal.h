// What Rafter itself says. It goes to stderr, because stdout is the profiled program's.
#pragma once

#include <string>
#include <string_view>

namespace rafter {

// Prints "rafter: LINE", in place of any progress line.
void say(std::string_view line);

// Shows a line that the next one replaces, if stderr is a terminal. An empty one clears it.
void show_progress(std::string_view line);

// Whether `descriptor` is a terminal and NO_COLOR is unset.
bool wants_colour(int descriptor);

// `text` with each control character as '?', so that a name cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace rafter
