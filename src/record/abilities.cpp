#include "record/abilities.h"

#include <fmt/format.h>

#include <fstream>

#include "base/install.h"
#include "collect/counters/event_plan.h"
#include "collect/refusals.h"
#include "collect/sampling/perf_rings.h"
#include "collect/time_pass.h"
#include "collect/translated_pass.h"
#include "isa/instruction.h"

namespace rafter::record {
namespace {

Ability perf_events() {
  if (const auto rings = collect::PerfRings::open(getpid())) {
    return {"perf events", true,
            rings->sees_kernel() ? "1000 samples a second, in the kernel too"
                                 : "1000 samples a second; system time is inferred from the gaps"};
  }
  const std::string cause = std::strerror(errno);
  int paranoid = 0;
  std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> paranoid;
  return {"perf events", false,
          fmt::format("{}, so CPU timers sample instead. For finer times, {}", cause,
                      paranoid > 2 ? "run 'sysctl kernel.perf_event_paranoid=2' as root"
                                   : "allow perf_event_open in the container's seccomp profile")};
}

Ability hardware_counters() {
  try {
    const collect::EventPlan plan = collect::plan_events(std::nullopt);
    return {"hardware counters", true,
            fmt::format("{} events of {} for --counters{}", plan.core.size(), plan.chip,
                        plan.warnings.empty() ? "" : ". " + plan.warnings.front().text)};
  } catch (const Error& error) {
    return {"hardware counters", false, fmt::format("{}; {}", error.what(), error.hint())};
  }
}

Ability timer_sampler(const launch::Start& start, const collect::Registry& registry) {
  try {
    const collect::Observations pass =
        collect::observe_whole(*collect::time_pass(start, registry, launch::SamplerChoice::timer));
    if (pass.ending.status == 0 && pass.has_entered)
      return {"timer sampler", true, "one sample at each of the kernel's ticks"};
    return {"timer sampler", false,
            "it did not start in a test program: check that /proc is mounted"};
  } catch (const Error& error) {
    return {"timer sampler", false, fmt::format("{}; {}", error.what(), error.hint())};
  }
}

Ability translator(const launch::Start& start, const collect::Registry& registry) {
  if (const auto obstacle = collect::why_untranslatable(start.command))
    return {"translator", false, obstacle->text};
  const collect::Observations pass = collect::observe_whole(
      *collect::translated_pass(start, registry, {{}, launch::recount, {}, {}}));
  if (pass.refusal) return {"translator", false, pass.refusal->text};
  if (pass.ending.status != 0)
    return {"translator", false, "a test program failed in it: please report this as a bug"};
  return {"translator", true, "exact FLOPs and bytes, and simulated caches"};
}

}  // namespace

std::vector<Ability> probe_abilities() {
  if (!isa::host_is_x86) {
    return {{"translator", false, "it runs only on x86-64: record with --counters"},
            perf_events(),
            hardware_counters()};
  }
  const launch::Options options{.command = {"/bin/sh", "-c", ":"}};
  const Descriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
  launch::SignalRelay signals;
  const launch::Start start{
      launch::find_command(options.command), {nowhere.get(), nowhere.get()}, signals};
  symbols::Catalog catalog;
  const collect::Registry registry(catalog, options);
  return {translator(start, registry), perf_events(), timer_sampler(start, registry),
          hardware_counters()};
}

}  // namespace rafter::record
