#include "collect/counters/counter_sampler.h"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

namespace rafter::collect {

constexpr std::string_view load_latency = "load_latency";

perf_event_attr attributes_of(const PlannedEvent& event, bool socket_wide) {
  const counters::Encoding& encoding = event.encoding;
  perf_event_attr attributes =
      sampled_event(encoding.type, encoding.config[0], encoding.period, false);
  // A socket's units refuse to sample, and to tell the kernel's work from the program's.
  if (socket_wide) {
    attributes = {.type = encoding.type,
                  .size = sizeof attributes,
                  .config = encoding.config[0],
                  .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING};
  }
  if (event.name == load_latency) {
    attributes.precise_ip = 2;
    // Intel marks it "TakenAlone": no other counter works beside it, so it takes turns with them.
    attributes.exclusive = 1;
  }
  attributes.config1 = encoding.config[1];
  attributes.config2 = encoding.config[2];
  return attributes;
}

CounterFacts core_totals(const std::vector<PlannedEvent>& events,
                         const std::vector<PerfRings::Tally>& tallies) {
  struct Sum {
    double value = 0;
    double counted_seconds = 0;
    double seconds = 0;  // on the CPUs that have the event
  };
  std::vector<Sum> sums(events.size());
  double all_seconds = 0;
  std::set<std::string> throttled;
  for (const PerfRings::Tally& tally : tallies) {
    all_seconds += tally.seconds;
    for (const auto& [index, count] : tally.counts) {
      sums[index].value += count.value;
      sums[index].counted_seconds += count.seconds;
      sums[index].seconds += tally.seconds;
      if (count.was_throttled) throttled.insert(events[index].name);
    }
  }
  CounterFacts facts;
  std::map<std::string, double> covered_seconds;
  double least_share = 1;
  for (std::size_t index = 0; index < events.size(); ++index) {
    const Sum& sum = sums[index];
    double& total = facts.core[events[index].name];
    if (sum.counted_seconds <= 0) continue;
    const double share = std::min(1.0, sum.counted_seconds / sum.seconds);
    total += events[index].encoding.scale * sum.value / (share > 0.999 ? 1 : share);
    covered_seconds[events[index].name] += sum.seconds;
    if (sum.seconds > 0.02 * all_seconds) least_share = std::min(least_share, share);
  }
  std::vector<std::string> unknown;
  for (auto& [name, total] : facts.core) {
    if (covered_seconds[name] >= 0.98 * all_seconds && all_seconds > 0) continue;
    total = NAN;
    unknown.push_back(name);
  }
  for (const std::string& name : throttled) facts.core[name] = NAN;
  if (!throttled.empty()) {
    facts.warnings.push_back(
        {"counters-throttled",
         fmt::format("{} are unknown: they overflowed so often that the kernel stopped them at "
                     "times. Raise kernel.perf_event_max_sample_rate, or give longer periods with "
                     "--counter-table.",
                     listed({throttled.begin(), throttled.end()}))});
  }
  if (least_share < 0.99) {
    facts.warnings.push_back(
        {"multiplexed",
         fmt::format("There are more events than counters, so they took turns, and were scaled up "
                     "from as little as {} of the run. Short kernels are the least certain.",
                     format_percent(least_share))});
  }
  if (!unknown.empty()) {
    facts.warnings.push_back(
        {"counters-missing",
         fmt::format(
             "{} are unknown: the program ran where they could not be counted. Pin it to the "
             "performance cores of a hybrid processor with taskset, or record a longer run.",
             listed(unknown))});
  }
  return facts;
}

void CounterSampler::attach(pid_t process) {
  // Each event needs a descriptor on each CPU. The program has already got the limit that it had.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  std::vector<PerfRings::Counter> counters;
  counters.reserve(plan_.core.size());
  for (const PlannedEvent& event : plan_.core)
    counters.push_back({attributes_of(event, false), event.cpus});
  rings_ = PerfRings::open(process, counters);
  if (!rings_) {
    throw Error(ExitStatus::own_failure,
                fmt::format("cannot open the counters: {}", std::strerror(errno)),
                "raise 'ulimit -n' and 'ulimit -l'");
  }
}

void CounterSampler::start() {
  for (const PlannedEvent& event : plan_.socket) {
    for (const int cpu : event.cpus.empty() ? std::vector{0} : event.cpus) {
      sockets_.emplace_back(&event, open_event(attributes_of(event, true), -1, cpu));
    }
  }
}

void CounterSampler::collect(bool last) {
  for (const PerfEvent& event : rings_->take(last)) {
    images_.follow(event);
    if (event.kind == PerfEvent::Kind::lost) dropped_ += event.size;
    if (event.kind != PerfEvent::Kind::counter) continue;
    const auto address = images_[event.process].locate(*event.registers[symbols::program_counter]);
    samples_[address.value_or(symbols::unsampled)][event.counter] +=
        static_cast<double>(plan_.core[event.counter].encoding.period);
    if (plan_.core[event.counter].name == load_latency && address) {
      sampled_loads_[*address] +=
          {.sampled_loads = 1, .sampled_load_cycles = static_cast<double>(event.size)};
    }
  }
}

void CounterSampler::read_sockets() {
  for (const auto& [event, descriptor] : sockets_) {
    std::array<std::uint64_t, 3> words{};  // the count, and nanoseconds enabled and running
    const bool ran =
        read(descriptor.get(), words.data(), sizeof words) == sizeof words && words[2] > 0;
    const double share = static_cast<double>(words[2]) / static_cast<double>(words[1]);
    facts_.socket[event->name] +=
        ran ? event->encoding.scale * static_cast<double>(words[0]) / share : NAN;
    if (ran && share < 0.99 &&
        std::ranges::count(facts_.warnings, "multiplexed", &Warning::id) == 0) {
      facts_.warnings.push_back(
          {"multiplexed", "The memory channels took turns on their counters, and were scaled up."});
    }
  }
}

void CounterSampler::stop() {
  facts_ = core_totals(plan_.core, rings_->tallies());
  read_sockets();
  collect(true);
  facts_.sampled_loads = std::move(sampled_loads_);
  facts_.warnings.insert(facts_.warnings.end(), plan_.warnings.begin(), plan_.warnings.end());
  if (dropped_ > 0) {
    facts_.warnings.push_back(
        {"dropped-samples", fmt::format("{} samples of counters were dropped, so each kernel's "
                                        "share is less certain. The totals are whole.",
                                        dropped_)});
  }
  if (const int length = prctl(PR_SVE_GET_VL); length > 0)
    facts_.constants["sve_granules"] = (length & PR_SVE_VL_LEN_MASK) / 16.0;

  counters::Counts sampled;
  for (const auto& [address, counts] : samples_) {
    for (const auto& [index, count] : counts) sampled[plan_.core[index].name] += count;
  }
  for (const auto& [address, counts] : samples_) {
    for (const auto& [index, count] : counts) {
      const std::string& name = plan_.core[index].name;
      facts_.by_address[address][name] += count / sampled[name] * facts_.core[name];
    }
  }
  for (const auto& [name, total] : facts_.core) {
    if (total > 0 && sampled[name] == 0) facts_.by_address[symbols::unsampled][name] = total;
  }
}

}  // namespace rafter::collect
