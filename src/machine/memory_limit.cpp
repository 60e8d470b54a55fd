#include "machine/memory_limit.h"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <string>

namespace rafter::machine {
namespace {

namespace fs = std::filesystem;

std::optional<std::uint64_t> number_after(const fs::path& path, std::string_view name) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (std::uint64_t number = 0; word == name && file >> number) return number;
  }
  return std::nullopt;
}

// Without the cached files that the kernel would give up.
std::uint64_t held_by(const fs::path& group) {
  std::uint64_t bytes = 0;
  for (const char* name : {"anon", "total_rss"})
    bytes += number_after(group / "memory.stat", name).value_or(0);
  return bytes + number_after(group / "memory.stat", "shmem").value_or(0);
}

std::uint64_t least_room(const fs::path& root, bool counts_held) {
  const auto available = number_after(root / "proc/meminfo", "MemAvailable:");
  std::uint64_t room = available ? *available << 10 : std::numeric_limits<std::uint64_t>::max();
  // Lines are "0::/group" in version 2, and "4:memory:/group" in version 1.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::/");
    if (!unified && line.find(":memory:/") == std::string::npos) continue;
    const auto mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    for (fs::path group = line.substr(line.find('/') + 1);; group = group.parent_path()) {
      std::ifstream file(mount / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (std::uint64_t bytes = 0; file >> bytes)
        room = std::min(room, bytes - std::min(bytes, counts_held ? held_by(mount / group) : 0));
      if (!group.has_relative_path()) break;
    }
  }
  return room;
}

}  // namespace

std::uint64_t memory_limit_bytes(const fs::path& root) {
  std::uint64_t limit = least_room(root, false);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit bound{};
    if (getrlimit(resource, &bound) == 0) limit = std::min<std::uint64_t>(limit, bound.rlim_cur);
  }
  return limit;
}

std::uint64_t spare_memory_bytes(const fs::path& root) { return least_room(root, true); }

}  // namespace rafter::machine
