// What the first run reads or writes that a second could not be given afresh: pipes, terminals and
// sockets, and the descriptors that Rafter inherited beyond the standard three.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/descriptor.h"

namespace rafter::launch {

class Channels {
 public:
  // Make it before the first run, and before any descriptor is opened.
  explicit Channels(const std::vector<std::string>& command);

  // One that was used since, or may have been, as in "it read from the terminal".
  std::optional<std::string> used() const;

 private:
  struct Inherited {
    int number = 0;
    off_t position = -1;  // of a file; negative for a stream
    int unread = 0;
    int watch = -1;
  };

  void add(int number, bool can_watch);

  std::optional<std::string> named_;
  std::vector<Inherited> inherited_;
  Descriptor events_;
};

}  // namespace rafter::launch
