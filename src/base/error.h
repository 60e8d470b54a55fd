// The one error type of host code. `main` prints it on one line and exits with its status.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace rafter {

enum class ExitStatus {
  bad_input = 2,  // wrong usage, or a file that cannot be read or written
  own_failure = 125,
  not_executable = 126,
  not_found = 127,
};

class Error : public std::runtime_error {
 public:
  // `cause` says what went wrong and `hint` what to do about it; neither ends in a full stop.
  Error(ExitStatus status, const std::string& cause, std::string hint)
      : std::runtime_error(cause), status_(status), hint_(std::move(hint)) {}

  ExitStatus status() const { return status_; }
  const std::string& hint() const { return hint_; }

 private:
  ExitStatus status_;
  std::string hint_;
};

}  // namespace rafter
