// The standard streams of each pass.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <deque>
#include <string>
#include <thread>

#include "launch/pipe.h"

namespace rafter::launch {

// Gives every pass the same standard input. Make it before any descriptor is opened.
class Input {
 public:
  explicit Input(bool will_repeat);

  // The next pass's input, or none where it inherits Rafter's.
  Descriptor begin_pass();
  void end_pass();

  // False if the first pass read more from a pipe than could be kept.
  bool can_repeat() const { return !lost_; }

 private:
  enum class Kind { inherited, terminal, file, pipe, socket };

  void pass_on_and_keep(const std::stop_token& stop, int program);
  void keep(std::string& buffer, ssize_t size);

  Kind kind_ = Kind::inherited;
  bool first_ = true;
  off_t start_ = 0;
  std::deque<std::string> kept_;
  std::size_t kept_bytes_ = 0;
  std::atomic<bool> lost_ = false;
  std::jthread feeder_;
};

// Swallows a later pass's output, but for its end.
class HiddenOutput {
 public:
  HiddenOutput();

  int descriptor() const { return pipe_.writer.get(); }
  std::string finish();

 private:
  Pipe pipe_;
  std::string tail_;
  std::jthread reader_;
};

}  // namespace rafter::launch
