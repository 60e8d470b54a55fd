#include "collect/time_pass.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "base/install.h"
#include "base/units.h"
#include "collect/gpu/watch.h"
#include "collect/jit_watch.h"
#include "collect/sampling/mailbox_sampler.h"
#include "collect/sampling/perf_sampler.h"
#include "isa/instruction.h"
#include "launch/shared_memory.h"
#include "wire/preload.h"

namespace rafter::collect {
namespace {

bool is_python(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  wire::Shebang shebang;
  std::string name = std::filesystem::path(path).filename();
  if (shebang.read(file.get())) {
    name += fmt::format(" {} {}", shebang.interpreter,
                        shebang.argument != nullptr ? shebang.argument : "");
  }
  return name.find("python") != std::string::npos;
}

bool imports_markers(const std::string& path) {
  using namespace std::string_view_literals;
  const auto file = symbols::ElfFile::open(path);
  const symbols::ElfFile::Section* names = file ? file->section(".dynstr") : nullptr;
  if (names == nullptr || names->header.sh_offset > file->bytes().size()) return false;
  const auto text =
      std::string_view(reinterpret_cast<const char*>(file->bytes().data()), file->bytes().size())
          .substr(names->header.sh_offset, names->header.sh_size);
  return text.find("swab\0"sv) != std::string_view::npos ||
         text.find("likwid_markerStartRegion") != std::string_view::npos;
}

// Regions and Python's frames can only be read from inside the process, at the moment of a sample.
// Any word of the command may be the program, behind `env`, `taskset` or `mpirun`.
bool needs_inside_view(const launch::Command& command) {
  return isa::host_is_x86 && command.kind == wire::ExecutableKind::glibc &&
         std::ranges::any_of(command.arguments | std::views::take(32), [](const std::string& word) {
           const std::string path = wire::find_executable(word, std::getenv("PATH")).data();
           return wire::kind_of_executable(path.c_str()) == wire::ExecutableKind::glibc &&
                  (is_python(path) || imports_markers(path));
         });
}

launch::Command with_sampler(launch::Command command, int library, int mailbox) {
  std::vector<std::string>& environment = command.environment;
  const auto earlier = std::ranges::find_if(environment, [](const std::string& entry) {
    return entry.starts_with(wire::preload_prefix);
  });
  if (earlier == environment.end()) {
    environment.push_back(
        fmt::format("{}{}", wire::preload_prefix, launch::path_of_descriptor(library)));
  } else {
    earlier->insert(wire::preload_prefix.size(), launch::path_of_descriptor(library) + ":");
  }
  environment.push_back(
      fmt::format("{}{}", wire::mailbox_prefix, launch::path_of_descriptor(mailbox)));
  return command;
}

class TimePass {
 public:
  TimePass(const launch::Start& start, Observations& seen, std::optional<EventPlan> events)
      : start_(start), seen_(seen), registry_(seen.registry) {
    if (events) counters_.emplace(std::move(*events), registry_.catalog);
  }

  void run(launch::SamplerChoice choice) {
    const bool can_enter = start_.command.kind == wire::ExecutableKind::glibc;
    const bool prefers_timers = choice == launch::SamplerChoice::automatic
                                    ? needs_inside_view(start_.command)
                                    : choice == launch::SamplerChoice::timer;
    const bool needs_perf =
        choice == launch::SamplerChoice::perf || (counters_ && !(prefers_timers && can_enter));
    if ((needs_perf || !prefers_timers) && sample_by_perf(needs_perf)) return;
    if (can_enter) return sample_by_timers();
    seen_.ending = launch::Process(start_.command, start_.streams, start_.signals).run([] {});
  }

 private:
  // False, with the program not yet started, if perf events are refused.
  bool sample_by_perf(bool is_needed) {
    launch::Process process(start_.command, start_.streams, start_.signals);
    if (counters_) counters_->attach(process.id());
    auto rings = PerfRings::open(process.id());
    if (!rings && is_needed) {
      throw Error(ExitStatus::own_failure,
                  fmt::format("cannot use perf events: {}", std::strerror(errno)),
                  "leave out --sampler, or see 'rafter doctor'");
    }
    if (!rings) return false;
    TimeLedger ledger(registry_.paths, registry_.ranks);
    PerfSampler sampler(std::move(rings), registry_.catalog, registry_.paths, ledger);
    sample(process, sampler, ledger);
    return true;
  }

  void sample_by_timers() {
    const std::string path = injected_file("librafter-sampler.so");
    const Descriptor library(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!library) {
      throw Error(ExitStatus::own_failure, fmt::format("cannot read '{}'", path),
                  "keep Rafter's 'lib' folder beside its 'bin'");
    }
    const launch::SharedMemory memory(MailboxSampler::wanted_bytes(), wire::Mailbox::bytes_for(1));
    launch::Process process(with_sampler(start_.command, library.get(), memory.descriptor()),
                            start_.streams, start_.signals);
    if (counters_) counters_->attach(process.id());
    TimeLedger ledger(registry_.paths, registry_.ranks);
    MailboxSampler sampler({memory.data(), memory.size()}, registry_, ledger);
    sample(process, sampler, ledger);
    seen_.times->knows_regions = true;
    registry_.regions.note_faults(sampler.regions());
  }

  void sample(launch::Process& process, Sampler& sampler, TimeLedger& ledger) {
    const int id = process.id();
    if (counters_) counters_->start();
    seen_.ending = process.run([&] {
      sampler.collect(false);
      if (counters_) counters_->collect();
      note_where_blocked(id, sampler, registry_.catalog, registry_.paths, ledger);
    });
    if (counters_) {
      counters_->stop();
      seen_.counters = counters_->facts();
    }
    sampler.collect(true);
    seen_.has_entered = sampler.space_of(id) != nullptr;
    seen_.times = ledger.finish(seen_.ending);
    warn_of_gaps(registry_, *seen_.times, sampler.dropped());
  }

  const launch::Start& start_;
  Observations& seen_;
  Registry& registry_;
  std::optional<CounterSampler> counters_;
};

}  // namespace

void warn_of_gaps(Registry& registry, const TimeFacts& times, std::uint64_t dropped) {
  AddressTime all;
  for (const auto& [address, time] : times.by_address) all += time;
  if (static_cast<double>(dropped) > 0.01 * all.samples) {
    registry.warnings.push_back(
        {"dropped-samples", fmt::format("{} records were dropped because Rafter fell behind, so "
                                        "times are less certain. Record on a quieter machine.",
                                        dropped)});
  }
  const auto gaps = times.by_address.find(symbols::unsampled);
  const double unseen = gaps != times.by_address.end() ? gaps->second.thread_seconds : 0;
  if (unseen > 0.05 && unseen > 0.1 * all.thread_seconds) {
    registry.warnings.push_back(
        {"unsampled-time",
         fmt::format(
             "No sample saw {} of the CPU time, which is in the row [unsampled]. It went to "
             "very short processes, or to static or setuid ones: record those directly.",
             format_percent(unseen / all.thread_seconds))});
  }
}

Observations run_time_pass(launch::Start start, Registry registry, launch::SamplerChoice choice,
                           std::optional<EventPlan> events) {
  Observations seen{std::move(registry)};
  GpuWatch gpu(start.command, seen.registry);
  const JitWatch jit(start.command, seen.registry.catalog);
  TimePass(start, seen, std::move(events)).run(choice);
  settle_generated_code(seen);
  seen.gpu = gpu.finish(seen.registry);
  return seen;
}

}  // namespace rafter::collect
