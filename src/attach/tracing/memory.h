// The memory of another process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"

namespace rafter::attach {

template <class Value>
std::string_view bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

class Memory {
 public:
  // Of the process that has this thread, and of no program that it runs later.
  explicit Memory(pid_t thread);

  // Shorter if not all can be read.
  std::string read(std::uint64_t address, std::size_t size) const;
  // Also into code. Returns whether it could.
  bool write(std::uint64_t address, std::string_view bytes) const;

  // The middle of its largest gap.
  std::uint64_t free_address() const;
  // Bytes between the end of a file's code and the end of that page. Throws Obstacle.
  std::uint64_t unused_code(std::size_t size) const;

 private:
  struct Area {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::string rights;
    bool starts_module = false;
  };

  Descriptor file_;
  std::vector<Area> areas_;
};

}  // namespace rafter::attach
