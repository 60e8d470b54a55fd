// Where 'rafter snapshot' asks a running 'rafter record' for its profile. It is a file in that
// process's memory, which the kernel opens through /proc only for its owner. Nothing listens.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/error.h"

namespace rafter::record {

class Desk {
 public:
  Desk();

  struct Request {
    std::uint32_t number = 0;
    std::uint32_t resets = 0;
  };
  // Each is given once, and is to be answered or refused before the next.
  std::optional<Request> next();
  void answer(std::string_view profile) const;
  void refuse(const Error& error) const;

 private:
  Descriptor file_;
  std::uint32_t taken_ = 0;
};

// The bytes of the profile so far. Throws Error.
std::string ask_for_snapshot(pid_t recorder, bool resets);

}  // namespace rafter::record
