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

class TimePass : public LivePass {
 public:
  explicit TimePass(Registry registry) : seen_{std::move(registry)} {}

  void launch(launch::Start start, launch::SamplerChoice choice, std::optional<EventPlan> events) {
    gpu_.emplace(start.command, registry_);
    jit_.emplace(start.command, registry_.catalog);
    if (events) counters_.emplace(std::move(*events), registry_.catalog);
    const bool can_enter = start.command.kind == wire::ExecutableKind::glibc;
    const bool prefers_timers = choice == launch::SamplerChoice::automatic
                                    ? needs_inside_view(start.command)
                                    : choice == launch::SamplerChoice::timer;
    const bool needs_perf =
        choice == launch::SamplerChoice::perf || (counters_ && !(prefers_timers && can_enter));
    if (!(needs_perf || !prefers_timers) || !launch_with_perf(start, needs_perf)) {
      if (can_enter) {
        launch_with_timers(start);
      } else {
        process_.emplace(start.command, start.streams, start.signals);
      }
    }
    target_ = &*process_;
    if (counters_) counters_->start();
  }

  bool attach(launch::RunningProcess& process) {
    auto rings = PerfRings::open(process.id(), PerfRings::From::now);
    if (!rings) return false;
    sample_by(std::move(rings)).know(process.id());
    process.set_start(launch::monotonic_seconds());
    target_ = &process;
    return true;
  }

  launch::Target& target() override { return *target_; }

  void collect() override {
    if (!sampler_) return;
    sampler_->collect(false);
    if (counters_) counters_->collect();
    note_where_blocked(target_->id(), *sampler_, registry_.catalog, registry_.paths, ledger_);
  }

  void await_window() override { ledger_.keep_from(TimeLedger::never); }
  void open_window(double time) override { ledger_.keep_from(time); }
  void close_window(double time) override { ledger_.keep_until(time); }
  void restart(double time) override { ledger_.restart(time); }

  std::function<void()> prepare_copy() override {
    if (counters_)
      throw Error(ExitStatus::bad_input, "hardware counters are read only at the end of a run",
                  "record without --counters");
    const auto copy = std::make_shared<Descriptor>(memory_ ? memory_->copy() : Descriptor());
    return [this, copy] {
      is_copy_ = true;
      if (memory_) memory_->become(std::move(*copy));
      if (gpu_) gpu_->become_copy();
    };
  }

  Observations finish(const launch::Ending& ending) override {
    seen_.ending = ending;
    if (counters_) {
      counters_->stop();
      seen_.counters = counters_->facts();
    }
    if (sampler_) {
      if (!is_copy_) sampler_->collect(true);
      seen_.has_entered = sampler_->space_of(target_->id()) != nullptr;
      seen_.times = ledger_.finish(ending);
      warn_of_gaps(registry_, *seen_.times, sampler_->dropped());
    }
    if (regions_ != nullptr) {
      seen_.times->knows_regions = true;
      if (ending.has_status) registry_.regions.note_faults(*regions_);
    }
    settle_generated_code(seen_);
    if (gpu_) seen_.gpu = gpu_->finish(registry_, ending);
    return std::move(seen_);
  }

 private:
  PerfSampler& sample_by(std::unique_ptr<PerfRings> rings) {
    sampler_ = std::make_unique<PerfSampler>(std::move(rings), registry_.catalog, registry_.paths,
                                             ledger_);
    return static_cast<PerfSampler&>(*sampler_);
  }

  // False, with the program not yet started, if perf events are refused.
  bool launch_with_perf(const launch::Start& start, bool is_needed) {
    const pid_t id = process_.emplace(start.command, start.streams, start.signals).id();
    if (counters_) counters_->attach(id);
    auto rings = PerfRings::open(id);
    if (!rings && is_needed) {
      throw Error(ExitStatus::own_failure,
                  fmt::format("cannot use perf events: {}", std::strerror(errno)),
                  "leave out --sampler, or see 'rafter doctor'");
    }
    if (!rings) return false;
    sample_by(std::move(rings));
    return true;
  }

  void launch_with_timers(const launch::Start& start) {
    const std::string path = injected_file("librafter-sampler.so");
    library_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!library_) {
      throw Error(ExitStatus::own_failure, fmt::format("cannot read '{}'", path),
                  "keep Rafter's 'lib' folder beside its 'bin'");
    }
    memory_.emplace(MailboxSampler::wanted_bytes(), wire::Mailbox::bytes_for(1));
    process_.emplace(with_sampler(start.command, library_.get(), memory_->descriptor()),
                     start.streams, start.signals);
    if (counters_) counters_->attach(process_->id());
    auto sampler = std::make_unique<MailboxSampler>(std::span(memory_->data(), memory_->size()),
                                                    registry_, ledger_);
    regions_ = &sampler->regions();
    sampler_ = std::move(sampler);
  }

  Observations seen_;
  Registry& registry_ = seen_.registry;
  std::optional<GpuWatch> gpu_;
  std::optional<JitWatch> jit_;
  std::optional<CounterSampler> counters_;
  Descriptor library_;
  std::optional<launch::SharedMemory> memory_;
  std::optional<launch::Process> process_;
  launch::Target* target_ = nullptr;
  TimeLedger ledger_{registry_.paths, registry_.ranks};
  std::unique_ptr<Sampler> sampler_;  // null if none can enter the program
  const wire::RegionTable* regions_ = nullptr;
  bool is_copy_ = false;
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
  if (const double share =
          times.queued_seconds / (times.queued_seconds + all.seconds + all.blocked_seconds);
      times.queued_seconds > 0.05 && share > 0.1) {
    registry.warnings.push_back(
        {"cpu-shared",
         fmt::format(
             "Other work had the program's CPUs for {} of the run, which the times leave out. "
             "They are less certain: record on a quieter machine.",
             format_percent(share))});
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

std::unique_ptr<LivePass> time_pass(launch::Start start, Registry registry,
                                    launch::SamplerChoice choice, std::optional<EventPlan> events) {
  auto pass = std::make_unique<TimePass>(std::move(registry));
  pass->launch(std::move(start), choice, std::move(events));
  return pass;
}

std::unique_ptr<LivePass> time_pass(launch::RunningProcess& process, Registry registry) {
  auto pass = std::make_unique<TimePass>(std::move(registry));
  return pass->attach(process) ? std::move(pass) : nullptr;
}

}  // namespace rafter::collect
