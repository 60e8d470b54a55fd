#pragma once

#include <stdexcept>

namespace rafter::attach {

// Why the translator cannot enter a process, as in "it is stopped". The process is as it was.
class Obstacle : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace rafter::attach
