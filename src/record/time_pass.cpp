#include "record/time_pass.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "base/install.h"
#include "base/units.h"
#include "isa/instruction.h"
#include "record/counters/counter_sampler.h"
#include "record/launch/shared_memory.h"
#include "record/sampling/mailbox_sampler.h"
#include "record/sampling/perf_sampler.h"
#include "wire/preload.h"

namespace rafter::record {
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
bool needs_inside_view(const Command& command) {
  return isa::host_is_x86 && command.kind == wire::ExecutableKind::glibc &&
         std::ranges::any_of(command.arguments | std::views::take(32), [](const std::string& word) {
           const std::string path = wire::find_executable(word, std::getenv("PATH")).data();
           return wire::kind_of_executable(path.c_str()) == wire::ExecutableKind::glibc &&
                  (is_python(path) || imports_markers(path));
         });
}

Command with_sampler(Command command, int library, int mailbox) {
  std::vector<std::string>& environment = command.environment;
  const auto earlier = std::ranges::find_if(environment, [](const std::string& entry) {
    return entry.starts_with(wire::preload_prefix);
  });
  if (earlier == environment.end()) {
    environment.push_back(fmt::format("{}{}", wire::preload_prefix, path_of_descriptor(library)));
  } else {
    earlier->insert(wire::preload_prefix.size(), path_of_descriptor(library) + ":");
  }
  environment.push_back(fmt::format("{}{}", wire::mailbox_prefix, path_of_descriptor(mailbox)));
  return command;
}

TimePass sample(Session& session, Process& process, Sampler& sampler, TimeLedger& ledger,
                CounterSampler* counters) {
  const int id = process.id();
  if (counters != nullptr) counters->start();
  TimePass pass{process.run([&] {
    sampler.collect(false);
    if (counters != nullptr) counters->collect();
    note_where_blocked(id, sampler, session.catalog, session.paths, ledger);
  })};
  if (counters != nullptr) counters->stop();
  sampler.collect(true);
  pass.entered = sampler.space_of(id) != nullptr;
  pass.times = ledger.finish(pass.ending);
  warn_of_gaps(session, *pass.times, sampler.dropped());
  return pass;
}

TimePass sample_by_timers(Session& session, Streams streams, CounterSampler* counters) {
  if (session.command.kind != wire::ExecutableKind::glibc) {
    if (counters != nullptr) return run_time_pass(session, streams, SamplerChoice::perf, counters);
    return {Process(session.command, streams, session.signals).run([] {})};
  }
  const std::string path = injected_file("librafter-sampler.so");
  const Descriptor library(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!library) {
    throw Error(ExitStatus::own_failure, fmt::format("cannot read '{}'", path),
                "keep Rafter's 'lib' folder beside its 'bin'");
  }
  const SharedMemory memory(MailboxSampler::wanted_bytes(), wire::Mailbox::bytes_for(1));
  Process process(with_sampler(session.command, library.get(), memory.descriptor()), streams,
                  session.signals);
  if (counters != nullptr) counters->attach(process.id());
  TimeLedger ledger(session.paths, session.ranks);
  MailboxSampler sampler({memory.data(), memory.size()}, session, ledger);
  TimePass pass = sample(session, process, sampler, ledger, counters);
  pass.times->knows_regions = true;
  session.regions.note_faults(sampler.regions());
  return pass;
}

}  // namespace

void warn_of_gaps(Session& session, const TimeFacts& times, std::uint64_t dropped) {
  AddressTime all;
  for (const auto& [address, time] : times.by_address) all += time;
  if (static_cast<double>(dropped) > 0.01 * all.samples) {
    session.warnings.push_back(
        {"dropped-samples", fmt::format("{} records were dropped because Rafter fell behind, so "
                                        "times are less certain. Record on a quieter machine.",
                                        dropped)});
  }
  const auto gaps = times.by_address.find(symbols::unsampled);
  const double unseen = gaps != times.by_address.end() ? gaps->second.thread_seconds : 0;
  if (unseen > 0.05 && unseen > 0.1 * all.thread_seconds) {
    session.warnings.push_back(
        {"unsampled-time",
         fmt::format(
             "No sample saw {} of the CPU time, which is in the row [unsampled]. It went to "
             "very short processes, or to static or setuid ones: record those directly.",
             format_percent(unseen / all.thread_seconds))});
  }
}

TimePass run_time_pass(Session& session, Streams streams, SamplerChoice choice,
                       CounterSampler* counters) {
  const bool prefers_timer =
      choice == SamplerChoice::automatic && needs_inside_view(session.command);
  if (choice != SamplerChoice::timer && !prefers_timer) {
    Process process(session.command, streams, session.signals);
    if (counters != nullptr) counters->attach(process.id());
    if (auto rings = PerfRings::open(process.id())) {
      TimeLedger ledger(session.paths, session.ranks);
      PerfSampler sampler(std::move(rings), session.catalog, session.paths, ledger);
      return sample(session, process, sampler, ledger, counters);
    }
    if (choice == SamplerChoice::perf || counters != nullptr) {
      throw Error(ExitStatus::own_failure,
                  fmt::format("cannot use perf events: {}", std::strerror(errno)),
                  "leave out --sampler, or see 'rafter doctor'");
    }
  }
  return sample_by_timers(session, streams, counters);
}

}  // namespace rafter::record
