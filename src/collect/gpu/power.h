// Watches the GPUs' energy and clocks through NVML, which needs no permission.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace rafter::collect {

class PowerMeter {
 public:
  // It starts once `is_wanted` says so: NVML is slow to start, and most programs use no GPU.
  explicit PowerMeter(std::function<bool()> is_wanted);
  void stop() { watcher_ = {}; }

  struct Means {
    double watts = 0;  // of the whole board
    double clock_hz = 0;
  };
  // After `stop`. Nothing if the stretch, in monotonic seconds, is too short to tell.
  std::optional<Means> between(const std::string& uuid, double first, double last) const;

 private:
  struct Reading {
    double time;
    double joules;
    double clock_hz;
  };
  void watch(const std::stop_token& stop);

  std::map<std::string, std::vector<Reading>> readings_;  // by NVML's text for the UUID
  std::jthread watcher_;
};

}  // namespace rafter::collect
