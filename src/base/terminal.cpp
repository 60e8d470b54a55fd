#include "base/terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace rafter {

void say(std::string_view line) {
  show_progress("");
  std::fprintf(stderr, "rafter: %s\n", printable(line).c_str());
}

void show_progress(std::string_view line) {
  static bool shown = false;
  if (isatty(STDERR_FILENO) == 0 || (line.empty() && !shown)) return;
  std::fprintf(stderr, "\r\033[K%s", printable(line).c_str());
  shown = !line.empty();
}

bool wants_colour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  return isatty(descriptor) != 0 && (refusal == nullptr || *refusal == '\0');
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return result;
}

}  // namespace rafter
