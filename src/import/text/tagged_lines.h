// Open MPI puts a tag such as "[1,3]<stderr>:" before each piece that a rank writes, so a line
// that was written in pieces has tags within it, and other ranks' pieces too.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace rafter::import {

class TaggedLines {
 public:
  // The line that `line` completes, with one tag before it; valid until the next call. A line
  // without a tag at its start stays as it is.
  std::string_view mend(std::string_view line);
  std::size_t open_bytes() const { return open_bytes_; }

 private:
  std::map<std::string, std::string> open_;  // by tag: the pieces of a line that has not ended
  std::size_t open_bytes_ = 0;
  std::string whole_;
};

}  // namespace rafter::import
