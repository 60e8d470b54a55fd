#include "collect/jit_watch.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include "base/text.h"

namespace rafter::collect {
namespace {

// An older one would refuse the option, and end.
bool can_write_perf_map(const std::filesystem::path& java) {
  constexpr int first_version = 17;
  constexpr std::string_view key = "JAVA_VERSION=\"";
  std::error_code ignored;
  std::ifstream release(std::filesystem::canonical(java, ignored).parent_path() / "../release");
  for (std::string line; std::getline(release, line);) {
    if (line.starts_with(key)) return std::strtol(&line[key.size()], nullptr, 10) >= first_version;
  }
  return false;
}

void add_figures(auto& sum, const auto& part) {
  if constexpr (requires { sum += part; }) {
    sum += part;
  } else {
    for (const auto& [key, figure] : part) sum[key] += figure;
  }
}

}  // namespace

JitWatch::JitWatch(launch::Command& command, symbols::Catalog& catalog) : catalog_(catalog) {
  std::vector<std::string>& words = command.arguments;
  const auto is_called = [](const std::filesystem::path& word, const char* name) {
    return word.filename() == name;
  };
  const auto mentions = [](const std::vector<std::string>& texts, const char* part) {
    return std::ranges::any_of(texts, [&](const std::string& text) { return has(text, part); });
  };
  // Any word may be the program, behind `env`, `taskset` or `mpirun`.
  if (std::ranges::any_of(words, [&](const auto& word) { return is_called(word, "julia"); }) &&
      !mentions(command.environment, "ENABLE_JITPROFILING=") &&
      !mentions(command.environment, "JITDUMPDIR=")) {
    command.environment.insert(
        command.environment.end(),
        {"ENABLE_JITPROFILING=1", "JITDUMPDIR=" + folder_.emplace().path().string()});
  }
  // The JVM would announce options from its environment on the program's stderr.
  if (is_called(command.path, "java") && can_write_perf_map(command.path) &&
      !mentions(words, "DumpPerfMapAtExit") &&
      !mentions(command.environment, "DumpPerfMapAtExit")) {
    words.insert(words.begin() + 1, {"-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"});
    has_asked_for_map_ = true;
  }
}

JitWatch::~JitWatch() {
  if (!has_asked_for_map_) return;
  for (const int process : catalog_.jit().processes())
    unlink(symbols::perf_map_of(process).c_str());
}

void settle_generated_code(Observations& seen) {
  symbols::JitCode& code = seen.registry.catalog.jit();
  if (code.processes().empty()) return;
  for (const int process : code.processes()) code.read_names(process);
  const auto settled = [&](symbols::CodeAddress address) {
    return address.module == symbols::jit_module && !code.is_written(address.offset) &&
                   code.function_at(address.offset) == nullptr
               ? symbols::generated_code
               : address;
  };
  const auto settle = [&](auto& by_address) {
    for (const auto& [address, figures] : std::exchange(by_address, {}))
      add_figures(by_address[settled(address)], figures);
  };
  for (CallPaths::Node& node : seen.registry.paths.nodes()) node.address = settled(node.address);
  for (const auto& [address, pace] : std::exchange(seen.pace, {})) {
    Pace& sum = seen.pace[settled(address)];
    sum = {sum.running + pace.running, sum.simulating + pace.simulating};
  }
  if (seen.counters) {
    settle(seen.counters->by_address);
    settle(seen.counters->sampled_loads);
  }
  if (seen.uncounted) {
    for (const symbols::CodeAddress address : std::exchange(*seen.uncounted, {}))
      seen.uncounted->insert(settled(address));
  }
  if (!seen.times) return;
  TimeFacts& times = *seen.times;
  const auto settle_times = [&](auto& part) {
    for (const auto& [address, time] : std::exchange(part.by_address, {})) {
      AddressTime& sum = part.by_address[settled(address)] += time;
      sum.threads = std::max(sum.threads, time.threads);
    }
    settle(part.rank_seconds);
  };
  settle_times(times);
  for (auto& [id, place] : times.by_place) settle_times(place);
  for (const auto& [place, seconds] : std::exchange(times.in_region, {}))
    times.in_region[{place.first, settled(place.second)}] += seconds;
}

}  // namespace rafter::collect
