#include "collect/counters/event_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "base/error.h"
#include "base/install.h"
#include "base/text.h"
#include "collect/counters/counter_sampler.h"

namespace rafter::collect {
namespace {

constexpr const char* without_counters =
#ifdef __x86_64__
    "leave out --counters: Rafter counts without them";
#else
    "use a machine or an instance type that exposes its PMU";
#endif

std::string contents_of(const char* path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

bool is_refusal(int error) { return error == EACCES || error == EPERM || error == ENOSYS; }

// Leaves out those that cannot be opened, and returns the last reason.
int keep_usable(std::vector<PlannedEvent>& events, bool socket_wide,
                std::vector<std::string>& lost) {
  int error = 0;
  std::erase_if(events, [&](const PlannedEvent& event) {
    const int cpu = event.cpus.empty() ? (socket_wide ? 0 : -1) : event.cpus.front();
    if (open_event(attributes_of(event, socket_wide), socket_wide ? -1 : 0, cpu)) return false;
    error = errno;
    if (std::ranges::count(lost, event.name) == 0) lost.push_back(event.name);
    return true;
  });
  return error;
}

}  // namespace

EventPlan events_of(const counters::Chip& chip, const std::filesystem::path& root) {
  EventPlan plan{chip.name};
  for (const counters::ChipEvent& event : chip.events) {
    for (const counters::Unit& unit : counters::Unit::all_called(root, event.unit)) {
      if (const auto encoding = unit.encode(event.terms)) {
        (event.socket_wide ? plan.socket : plan.core)
            .push_back({event.name, *encoding, unit.cpus()});
      }
    }
  }
  return plan;
}

void fit_periods(EventPlan& plan, long most_samples_per_second) {
  constexpr long usual = 100'000;
  if (most_samples_per_second <= 0 || most_samples_per_second >= usual) return;
  for (PlannedEvent& event : plan.core)
    event.encoding.period = (event.encoding.period * usual / most_samples_per_second) | 1;
}

EventPlan plan_events(const std::optional<std::string>& table) {
  const std::vector<counters::Chip> chips =
      counters::read_chips(table.value_or(data_file("chips.toml")));
  const std::string id = counters::chip_id(contents_of("/proc/cpuinfo"));
  const auto chip =
      std::ranges::find_if(chips, [&](const counters::Chip& each) { return each.is(id); });
  if (chip == chips.end()) {
    throw Error(ExitStatus::bad_input,
                fmt::format("the table has no [chip] for this processor, {}", id),
                "add that to the ids of one");
  }
  EventPlan plan = events_of(*chip, "/sys/bus/event_source/devices");
  if (!table) {
    const std::string rate = contents_of("/proc/sys/kernel/perf_event_max_sample_rate");
    fit_periods(plan, std::strtol(rate.c_str(), nullptr, 10));
  }
  std::vector<std::string> lost;
  const int error = keep_usable(plan.core, false, lost);
  if (plan.core.empty() && is_refusal(error)) {
    const long paranoid =
        std::strtol(contents_of("/proc/sys/kernel/perf_event_paranoid").c_str(), nullptr, 10);
    throw Error(ExitStatus::own_failure,
                fmt::format("no permission to read the counters: {}", std::strerror(error)),
                paranoid > 2 ? "have root run 'sysctl kernel.perf_event_paranoid=2'"
                             : "allow perf_event_open in the container's seccomp profile");
  }
  if (plan.core.empty()) {
    throw Error(ExitStatus::own_failure,
                "this machine has no PMU, as most virtual machines have none", without_counters);
  }
  if (!table && chip->is("any other")) {
    plan.warnings.push_back(
        {"counters-missing", fmt::format("Rafter has no FLOP or cache events for this processor "
                                         "({}). Give a table of them with --counter-table.",
                                         id)});
  }
  if (!lost.empty()) {
    plan.warnings.push_back({"counters-missing", fmt::format("The kernel refused {}: {}.",
                                                             listed(lost), std::strerror(error))});
  }
  lost.clear();
  const bool expects_socket = std::ranges::any_of(chip->events, &counters::ChipEvent::socket_wide);
  const int socket_error = keep_usable(plan.socket, true, lost);
  if (!lost.empty() || (expects_socket && plan.socket.empty())) {
    plan.warnings.push_back(
        {"counters-missing",
         is_refusal(socket_error)
             ? "DRAM bytes and energy are unknown: they are counted for whole sockets, which needs "
               "'sysctl kernel.perf_event_paranoid=0' or CAP_PERFMON."
             : "DRAM bytes or energy are unknown: the kernel does not offer the memory "
               "controllers' or RAPL's counters here."});
  }
  return plan;
}

}  // namespace rafter::collect
