#pragma once

#include <string>

#include "base/error.h"

namespace rafter::store {

struct Image {
  std::string bytes;
  int version = 0;
};

// Reads a file, or a pipe, whose header says that it is a profile that this Rafter can read.
// Anything else is refused with an Error before more than the header is read.
Image read_image(const std::string& path);

Error damaged_profile(const std::string& path, const std::string& detail);

}  // namespace rafter::store
