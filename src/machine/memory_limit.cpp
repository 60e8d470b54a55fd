#include "machine/memory_limit.h"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

namespace rafter::machine {

std::uint64_t memory_limit_bytes(const std::filesystem::path& root) {
  std::uint64_t limit = std::numeric_limits<std::uint64_t>::max();
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit bound{};
    if (getrlimit(resource, &bound) == 0) limit = std::min<std::uint64_t>(limit, bound.rlim_cur);
  }

  std::ifstream memory(root / "proc/meminfo");
  for (std::string word; memory >> word;) {
    std::uint64_t kibibytes = 0;
    if (word == "MemAvailable:" && memory >> kibibytes) limit = std::min(limit, kibibytes << 10);
  }

  // Lines are "0::/group" in version 2, and "4:memory:/group" in version 1.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::/");
    if (!unified && line.find(":memory:/") == std::string::npos) continue;
    const auto mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    std::filesystem::path group = line.substr(line.find('/') + 1);
    for (;; group = group.parent_path()) {
      std::ifstream file(mount / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (std::uint64_t bytes = 0; file >> bytes) limit = std::min(limit, bytes);
      if (!group.has_relative_path()) break;
    }
  }
  return limit;
}

}  // namespace rafter::machine
