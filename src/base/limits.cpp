#include "base/limits.h"

#include <fmt/format.h>

#include <vector>

namespace rafter {

std::string limits_in_force(std::initializer_list<int> resources) {
  std::vector<std::string> set;
  for (const int resource : resources) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const char option = resource == RLIMIT_AS      ? 'v'
                        : resource == RLIMIT_DATA  ? 'd'
                        : resource == RLIMIT_FSIZE ? 'f'
                                                   : 'u';
    set.push_back(
        fmt::format("'ulimit -{} {}'", option, limit.rlim_cur / (option == 'u' ? 1 : 1024)));
  }
  if (set.empty()) return "the system's limits";
  return fmt::format("the limit{} {}", set.size() > 1 ? "s" : "", fmt::join(set, " and "));
}

}  // namespace rafter
