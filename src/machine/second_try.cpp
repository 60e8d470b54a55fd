#include "machine/second_try.h"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "machine/team.h"

namespace rafter::machine {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds probe_time{50};
constexpr double least_cpu_share = 0.9;

// The file has a byte for each try. The waits are an hour, four hours, sixteen, and so on.
bool is_due(const fs::path& tries) {
  std::error_code absent;
  const auto count = static_cast<double>(fs::file_size(tries, absent));
  const fs::file_time_type last = fs::last_write_time(tries, absent);
  return absent || count == 0 ||
         fs::file_time_type::clock::now() - last > std::pow(4, count - 1) * std::chrono::hours(1);
}

// A disturbance only ever slows a loop.
void keep_best(Device& device, const Device& earlier) {
  for (Roof& roof : device.roofs) {
    for (const Roof& other : earlier.roofs) {
      if (other.name == roof.name && other.threads == roof.threads)
        roof.value = std::max(roof.value, other.value);
    }
  }
  for (Latency& latency : device.latencies) {
    const auto other = std::ranges::find(earlier.latencies, latency.level, &Latency::level);
    if (other != earlier.latencies.end())
      latency.seconds = std::min(latency.seconds, other->seconds);
  }
}

}  // namespace

bool was_disturbed(const Profile& roofs) {
  return std::ranges::count(roofs.warnings, noisy_machine, &Warning::id) != 0;
}

bool is_quiet() {
  const Topology topology = host_topology();
  Team team(topology, static_cast<int>(topology.cpus.size()), 1);
  team.run([](std::size_t, Workspace&) {
    for (const auto end = std::chrono::steady_clock::now() + probe_time;
         std::chrono::steady_clock::now() < end;) {
    }
  });
  return team.cpu_share() >= least_cpu_share;
}

std::optional<Profile> second_try(const Profile& roofs, const fs::path& tries,
                                  const std::function<bool()>& quiet,
                                  const std::function<Profile()>& measure) {
  if (!was_disturbed(roofs) || !is_due(tries) || !quiet()) return std::nullopt;
  // Where a try cannot be noted, every recording would make one.
  if (!(std::ofstream(tries, std::ios::app) << '.' << std::flush)) return std::nullopt;
  Profile again = measure();
  again.devices.front().saturation_bytes = roofs.devices.front().saturation_bytes;
  if (std::error_code ignored; was_disturbed(again)) {
    keep_best(again.devices.front(), roofs.devices.front());
  } else {
    fs::remove(tries, ignored);
  }
  return again;
}

}  // namespace rafter::machine
