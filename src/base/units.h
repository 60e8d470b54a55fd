// Figures as people read them. None depends on the locale.
#pragma once

#include <string>

namespace rafter {

// About two significant digits, and no whole digit lost: 0.06, 0.52, 4.0, 31, 1204.
std::string rounded(double value);

std::string format_seconds(double seconds);  // "0.60 s", "12 ms", "95 ns"
std::string format_bytes(double bytes);      // "9.0 MB", in powers of 1000
std::string format_percent(double share);    // "27%", or "<1%" for a trace

}  // namespace rafter
