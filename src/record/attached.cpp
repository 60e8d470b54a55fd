#include "record/attached.h"

#include <fmt/format.h>

#include <cstring>

#include "attach/tracing/obstacle.h"
#include "attribute/assembly.h"
#include "base/terminal.h"
#include "collect/time_pass.h"
#include "collect/translated_pass.h"
#include "launch/shared_memory.h"

namespace rafter::record {

void record_attached(pid_t id, launch::Options options, const Services& services) {
  launch::RunningProcess process(id);
  options.command = process.command();
  options.placement = process.placement();
  std::optional<Desk> desk(std::in_place);
  Profile machine = services.machine();
  if (const auto file = symbols::ElfFile::open(fmt::format("/proc/{}/exe", id)))
    machine.job.program_build = file->build_id();
  Device& host = machine.devices.front();
  const collect::Translation how{options, *launch::next_step(options, {}),
                                 collect::settings_for(options, host), host};
  symbols::Catalog catalog;
  process.hold_signals();

  std::unique_ptr<collect::LivePass> pass;
  std::optional<std::string> obstacle;
  try {
    if (how.step.kind != PassKind::time)
      pass = collect::translated_pass(process, {catalog, options}, how);
  } catch (const attach::Obstacle& error) {
    obstacle = error.what();
  } catch (const launch::NoSharedMemory& error) {
    obstacle = fmt::format("Rafter {}: {}", error.what(), error.hint());
  }
  const PassKind kind = pass ? how.step.kind : PassKind::time;
  if (!pass) {
    collect::Registry registry(catalog, options);
    if (obstacle)
      registry.warn(
          {"not-counted",
           fmt::format("The process is only sampled, and FLOPs and bytes are unknown, because {}.",
                       *obstacle)});
    pass = collect::time_pass(process, std::move(registry));
  }
  if (!pass) {
    throw Error(
        ExitStatus::own_failure,
        fmt::format("cannot sample process {}: {}", id, std::strerror(errno)),
        obstacle ? "nor can it be translated, because " + *obstacle : "see 'rafter doctor'");
  }
  if (!options.duration) say(fmt::format("recording process {}, until Ctrl-C", id));

  collect::Observations seen =
      follow(*pass, options, desk, interim_for(kind, options, machine, services));
  if (options.stop) launch::stop(process);
  const Pass whole{kind, seen.ending.end - seen.ending.start};
  Profile profile =
      attribute::profile_of(std::move(seen), whole, options, machine, services.cached_gpu_roofs);
  services.keep(profile);
}

}  // namespace rafter::record
