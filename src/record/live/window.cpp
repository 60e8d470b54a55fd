#include "record/live/window.h"

#include <algorithm>
#include <condition_variable>

namespace rafter::record {
namespace {

// False if the thread is to stop first.
bool sleep_until(double time, const std::stop_token& stop) {
  constexpr double longest_sleep = 3600;
  std::mutex unshared;
  std::unique_lock lock(unshared);
  for (double left = 0;
       (left = time - launch::monotonic_seconds()) > 0 && !stop.stop_requested();) {
    std::condition_variable_any().wait_for(
        lock, stop, std::chrono::duration<double>(std::min(left, longest_sleep)),
        [] { return false; });
  }
  return !stop.stop_requested();
}

}  // namespace

WindowClock::WindowClock(collect::LivePass& pass, double start, std::optional<double> skip,
                         std::optional<double> duration)
    : pass_(pass), opened_(skip ? std::nullopt : std::optional(start)) {
  if (!skip && !duration) return;
  clock_ = std::jthread([=, this](const std::stop_token& stop) {
    if (skip) {
      if (!sleep_until(start + *skip, stop)) return;
      const std::lock_guard lock(mutex_);
      if (closed_) return;
      pass_.open_window(opened_.emplace(launch::monotonic_seconds()));
    }
    if (duration && sleep_until(*opened() + *duration, stop)) close();
  });
}

std::optional<double> WindowClock::opened() const {
  const std::lock_guard lock(mutex_);
  return opened_;
}

std::optional<double> WindowClock::closed() const {
  const std::lock_guard lock(mutex_);
  return closed_;
}

void WindowClock::close() {
  const std::lock_guard lock(mutex_);
  if (!closed_) pass_.close_window(closed_.emplace(launch::monotonic_seconds()));
}

}  // namespace rafter::record
