#include "record/record.h"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <memory>

#include "analysis/advice/conclusions.h"
#include "base/error.h"
#include "base/terminal.h"
#include "cli/files.h"
#include "cli/launched.h"
#include "cli/machine_cache.h"
#include "cli/record_arguments.h"
#include "cli/run_file.h"
#include "cli/verbs.h"
#include "record/attached.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

// Rafter's core would overwrite the program's.
[[noreturn]] void die_of(int signal) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  _exit(128 + signal);
}

record::Services services_for(const RecordArguments& given, RunFile& file) {
  const std::optional<launch::Placement>& placement = given.options.placement;
  const auto keep = [&](Profile& profile) {
    conceal(profile);
    file.keep(profile);
    if (placement && placement->size != 1) {
      if (placement->rank == 0 && !given.quiet)
        say(fmt::format("wrote {}; 'rafter merge' joins the files of all ranks", file.name()));
    } else if (!given.quiet) {
      std::fputc('\n', stderr);
      summarise(profile, given.output);
    }
  };
  record::Services services{
      .machine = [&] { return placement ? machine_of_rank(placement->neighbours) : own_machine(); },
      .gpu_roofs = [&](const std::string& name) { return gpu_called(name, !placement); },
      .cached_gpu_roofs = [](const std::string& name) { return gpu_called(name, false); },
      .write =
          [](Profile& profile, const std::string& name) {
            conceal(profile);
            store::write_profile(profile, OutputFile(name), analysis::conclusions_of(profile));
          },
      .keep = keep,
      .amend = [&](const Profile& profile) { file.amend(profile); }};
  if (file.can_be_replaced())
    services.keep_checkpoint = [&](std::string_view bytes) { file.keep_checkpoint(bytes); };
  return services;
}

int run(RecordArguments& given) {
  settle(given);
  // Copies of stacks come and go all through a pass, and must not cost page faults each time.
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // Gathering the freed nodes of large maps afterwards takes longer than freeing them at once.
  mallopt(M_MXFAST, 0);
  launch::Options& options = given.options;
  options.placement = launch::own_placement();
  if (!given.process) {
    check_launch(options, given.output);
    run_natively_unless_chosen(options);
  }
  if (given.output)
    given.output =
        launch::file_name_for(*given.output, options.placement ? options.placement->rank : 0);
  RunFile file(given.output.value_or(store::default_path));

  if (options.twice && !given.quiet) {
    say(options.timeline ? "the program runs three times: to time it, to count its work, and to "
                           "follow that over time"
                         : "the program runs twice, to time it and to count its work (a third time "
                           "if it may time itself)");
  }
  if (given.process) {
    record::record_attached(process_id_in(*given.process), options, services_for(given, file));
    return 0;
  }
  const record::Outcome outcome = record::record(options, services_for(given, file));
  if (outcome.signal) die_of(*outcome.signal);
  return outcome.status;
}

}  // namespace

Verb record_verb() {
  const auto given = std::make_shared<RecordArguments>();
  launch::Options& options = given->options;
  return {
      .name = "record",
      .summary = "Profile a program, save the profile, and print a summary",
      .example = "rafter record -- ./app --size 100",
      .options =
          {{"-o,--output",
            "The profile to write (default: profile.rafter); %r is the MPI rank and %h the host",
            &given->output},
           {"--twice", "Run the program natively for its times, then again, hidden, for its counts",
            &options.twice},
           {"--once", "Run it once, as by default, and keep a timeline", &given->once},
           {"--pass",
            "Run only this pass; 'rafter merge' joins them",
            &given->pass,
            {"time", "traffic", "gpu"}},
           {"--quiet", "Print no summary", &given->quiet},
           {"--ranks", "Record only these MPI ranks, as in 0,4-7", &options.ranks},
           {"--timeline", "Keep a point for each thread and interval", &options.timeline},
           {"--interval", "The length of a time window, as 10ms (the default) or 0.5s",
            &given->interval},
           {"--counters", "Run it once, natively, and read the hardware counters",
            &options.counters},
           {"--counter-table", "Likewise, with this table of events in place of Rafter's own",
            &options.counter_table},
           {"--region", "Keep only this marked region, or this function and its callees",
            &options.region},
           {"--skip", "Leave out the first so many seconds", &options.skip},
           {"--duration", "Keep only so many seconds; the program then goes on natively",
            &options.duration},
           {"--stop", "End the program after --duration", &options.stop},
           {"--pid", "Record a process that is running, for --duration or until Ctrl-C",
            &given->process},
           {"--checkpoint",
            "Save the profile so far every so many seconds (default: 4 at first, and up to 60; 0 "
            "for never)",
            &options.checkpoint_seconds},
           {"--no-source", "Keep source lines and assembly out of the profile", &given->no_source},
           {"--no-objects", "Do not charge traffic to arrays and other data", &given->no_objects},
           {"--cache", "The caches to simulate, as in L1=32K:8,L2=1M:16,L3=32M", &options.caches},
           {"--all-sets", "Simulate every access; slow, and without --twice it gives no times",
            &options.all_sets},
           {"--sampler", "How to sample a native run", &given->sampler, {"perf", "timer"}},
           {"--stress",
            "Test the translator's slow paths",
            &given->stress,
            {"no-linking", "far-cache", "short-bursts"}}},
      .command = &options.command,
      .run = [given] { return run(*given); }};
}

}  // namespace rafter::cli
