#include "record/time_pass.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/install.h"
#include "base/units.h"
#include "record/launch/shared_memory.h"
#include "record/sampling/mailbox_sampler.h"
#include "record/sampling/perf_sampler.h"
#include "wire/preload.h"

namespace rafter::record {
namespace {

// Python's frames can only be read from inside the process, at the moment of the sample.
bool is_python(const Command& command) {
  const Descriptor file(open(command.path.c_str(), O_RDONLY | O_CLOEXEC));
  wire::Shebang shebang;
  std::string name = std::filesystem::path(command.path).filename();
  if (shebang.read(file.get())) {
    name += fmt::format(" {} {}", shebang.interpreter, shebang.argument != nullptr ? shebang.argument : "");
  }
  return name.find("python") != std::string::npos;
}

Command with_sampler(Command command, int library, int mailbox) {
  std::vector<std::string>& environment = command.environment;
  const auto earlier = std::ranges::find_if(
      environment, [](const std::string& entry) { return entry.starts_with(wire::preload_prefix); });
  if (earlier == environment.end()) {
    environment.push_back(fmt::format("{}{}", wire::preload_prefix, path_of_descriptor(library)));
  } else {
    earlier->insert(wire::preload_prefix.size(), path_of_descriptor(library) + ":");
  }
  environment.push_back(fmt::format("{}{}", wire::mailbox_prefix, path_of_descriptor(mailbox)));
  return command;
}

TimePass sample(Session& session, Process& process, Sampler& sampler, TimeLedger& ledger) {
  const int id = process.id();
  TimePass pass{process.run([&] {
    sampler.collect(false);
    note_where_blocked(id, sampler, session.catalog, session.paths, ledger);
  })};
  sampler.collect(true);
  pass.entered = sampler.space_of(id) != nullptr;
  pass.times = ledger.finish(pass.ending);
  warn_of_gaps(session, *pass.times, sampler.dropped());
  return pass;
}

TimePass sample_by_timers(Session& session, Streams streams) {
  if (session.command.kind != wire::ExecutableKind::glibc) {
    return {Process(session.command, streams, session.signals).run([] {})};
  }
  const std::string path = injected_file("librafter-sampler.so");
  const Descriptor library(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!library) {
    throw Error(ExitStatus::own_failure, fmt::format("cannot read '{}'", path),
                "keep Rafter's 'lib' folder beside its 'bin'");
  }
  const SharedMemory memory(MailboxSampler::wanted_bytes(), wire::Mailbox::bytes_for(2));
  Process process(with_sampler(session.command, library.get(), memory.descriptor()), streams,
                  session.signals);
  TimeLedger ledger(session.paths);
  MailboxSampler sampler({memory.data(), memory.size()}, session.catalog, session.paths, ledger);
  return sample(session, process, sampler, ledger);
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
  const double unseen = times.by_address.at(symbols::unsampled).thread_seconds;
  if (unseen > 0.05 && unseen > 0.1 * all.thread_seconds) {
    session.warnings.push_back(
        {"unsampled-time",
         fmt::format("No sample saw {} of the CPU time, which is in the row [unsampled]. It went to "
                     "very short processes, or to static or setuid ones: record those directly.",
                     format_percent(unseen / all.thread_seconds))});
  }
}

TimePass run_time_pass(Session& session, Streams streams, SamplerChoice choice) {
  const bool prefers_timer = choice == SamplerChoice::automatic && is_python(session.command) &&
                             session.command.kind == wire::ExecutableKind::glibc;
  if (choice != SamplerChoice::timer && !prefers_timer) {
    Process process(session.command, streams, session.signals);
    if (auto rings = PerfRings::open(process.id())) {
      TimeLedger ledger(session.paths);
      PerfSampler sampler(std::move(rings), session.catalog, session.paths, ledger);
      return sample(session, process, sampler, ledger);
    }
    if (choice == SamplerChoice::perf) {
      throw Error(ExitStatus::own_failure, fmt::format("cannot use perf events: {}", std::strerror(errno)),
                  "leave out --sampler, or see 'rafter doctor'");
    }
  }
  return sample_by_timers(session, streams);
}

}  // namespace rafter::record
