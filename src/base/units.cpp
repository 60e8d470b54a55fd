#include "base/units.h"

#include <fmt/format.h>

#include <array>

namespace rafter {

std::string rounded(double value) {
  if (value == 0) return "0";
  if (value < 0.000'95 || value >= 999'999.5) return fmt::format("{:.0e}", value);
  const int decimals = value < 0.0095 ? 3 : value < 0.995 ? 2 : value < 9.95 ? 1 : 0;
  return fmt::format("{:.{}f}", value, decimals);
}

std::string format_seconds(double seconds) {
  if (seconds >= 9.995) return fmt::format("{:.1f} s", seconds);
  if (seconds >= 0.0995 || seconds == 0) return fmt::format("{:.2f} s", seconds);
  if (seconds >= 0.9995e-3) return rounded(seconds * 1e3) + " ms";
  if (seconds >= 0.9995e-6) return rounded(seconds * 1e6) + " us";
  return rounded(seconds * 1e9) + " ns";
}

std::string format_bytes(double bytes) {
  if (bytes < 999.5) return fmt::format("{:.0f} B", bytes);
  for (const char* unit : std::array{"kB", "MB", "GB"}) {
    bytes /= 1000;
    if (bytes < 999.5) return rounded(bytes) + " " + unit;
  }
  return rounded(bytes / 1000) + " TB";
}

std::string format_percent(double share) {
  return share > 0 && share <= 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * share);
}

}  // namespace rafter
