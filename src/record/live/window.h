// Opens and closes the window of --skip and --duration on time, however busy the host is.
#pragma once

#include <mutex>
#include <optional>
#include <thread>

#include "collect/live_pass.h"

namespace rafter::record {

// Times are in monotonic_seconds().
class WindowClock {
 public:
  // `start` is the program's. With `skip`, the pass has been told to await its window.
  WindowClock(collect::LivePass& pass, double start, std::optional<double> skip,
              std::optional<double> duration);

  std::optional<double> opened() const;
  std::optional<double> closed() const;
  // Now, unless it is closed.
  void close();
  // Nothing changes after this.
  void stop() { clock_ = {}; }

 private:
  collect::LivePass& pass_;
  mutable std::mutex mutex_;
  std::optional<double> opened_;
  std::optional<double> closed_;
  std::jthread clock_;
};

}  // namespace rafter::record
