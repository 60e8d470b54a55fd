#include "collect/gpu/power.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <condition_variable>

#include "base/library.h"
#include "launch/process.h"

namespace rafter::collect {
namespace {

constexpr std::chrono::milliseconds period(50);
// The board's counter moves about ten times a second.
constexpr double shortest_seconds = 0.5;
constexpr int multiprocessor_clock = 1;

// It ends early when the thread is to stop.
void pause(const std::stop_token& stop, std::chrono::milliseconds length) {
  std::mutex unshared;
  std::unique_lock lock(unshared);
  std::condition_variable_any().wait_for(lock, stop, length, [] { return false; });
}

}  // namespace

PowerMeter::PowerMeter(std::function<bool()> is_wanted)
    : watcher_([this, is_wanted = std::move(is_wanted)](const std::stop_token& stop) {
        while (!stop.stop_requested() && !is_wanted()) pause(stop, period / 5);
        try {
          if (!stop.stop_requested()) watch(stop);
        } catch (const Error&) {
          readings_.clear();
        }
      }) {}

void PowerMeter::watch(const std::stop_token& stop) {
  const Library nvml("libnvidia-ml.so.1");
  unsigned count = 0;
  if (!nvml || nvml.call("nvmlInit_v2") != 0 || nvml.call("nvmlDeviceGetCount_v2", &count) != 0)
    return;
  std::map<std::string, void*> devices;
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    std::array<char, 96> uuid{};
    if (nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &device) == 0 &&
        nvml.call("nvmlDeviceGetUUID", device, uuid.data(), 95U) == 0)
      devices[uuid.data()] = device;
  }
  for (; !stop.stop_requested(); pause(stop, period)) {
    for (const auto& [uuid, device] : devices) {
      unsigned long long millijoules = 0;
      unsigned megahertz = 0;
      if (nvml.call("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules) != 0 ||
          nvml.call("nvmlDeviceGetClockInfo", device, multiprocessor_clock, &megahertz) != 0)
        continue;
      readings_[uuid].push_back(
          {launch::monotonic_seconds(), 1e-3 * static_cast<double>(millijoules), 1e6 * megahertz});
    }
  }
  nvml.call("nvmlShutdown");
}

std::optional<PowerMeter::Means> PowerMeter::between(const std::string& uuid, double first,
                                                     double last) const {
  std::string text = "GPU";
  for (std::size_t at = 0; at < uuid.size(); ++at)
    text += fmt::format("{}{:02x}", at == 0 || (at >= 4 && at <= 10 && at % 2 == 0) ? "-" : "",
                        static_cast<unsigned char>(uuid[at]));
  std::vector<Reading> within;
  if (readings_.contains(text))
    std::ranges::copy_if(readings_.at(text), std::back_inserter(within), [&](const Reading& each) {
      return each.time >= first && each.time <= last;
    });
  if (within.empty() || within.back().time - within.front().time < shortest_seconds)
    return std::nullopt;
  Means means{(within.back().joules - within.front().joules) /
              (within.back().time - within.front().time)};
  for (const Reading& each : within)
    means.clock_hz += each.clock_hz / static_cast<double>(within.size());
  return means;
}

}  // namespace rafter::collect
