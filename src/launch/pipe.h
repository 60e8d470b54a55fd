#pragma once

#include <fcntl.h>
#include <sys/ioctl.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"

namespace rafter::launch {

// Throws Error if `result` is that of a failed system call.
inline int checked(int result, const std::string& action) {
  if (result >= 0) return result;
  throw Error(ExitStatus::own_failure, "cannot " + action + ": " + std::strerror(errno),
              "check the limits that 'ulimit -a' shows");
}

inline int unread_bytes(int pipe) {
  int count = 0;
  ioctl(pipe, FIONREAD, &count);
  return count;
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "make a pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  Descriptor reader;
  Descriptor writer;
};

}  // namespace rafter::launch
