// A forked copy of Rafter, which makes a profile of what there is so far while the recording goes
// on.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

#include "base/descriptor.h"

namespace rafter::record {

class Copy {
 public:
  // In the child, `work` gets the name of a file to write. Throws Error.
  explicit Copy(const std::function<void(const std::string&)>& work);
  Copy(const Copy&) = delete;
  // The child is killed, and leaves nothing behind.
  ~Copy();

  // It then takes little from a program that has a use for every CPU.
  void give_way() const;
  bool is_done();
  // Waits for what was written. Throws Error if `work` has.
  std::string result();

 private:
  Descriptor file_;
  pid_t child_ = 0;  // 0 once it has ended
  int status_ = 0;
};

}  // namespace rafter::record
