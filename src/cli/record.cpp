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
#include "base/text.h"
#include "cli/files.h"
#include "cli/launched.h"
#include "cli/machine_cache.h"
#include "cli/run_file.h"
#include "cli/verbs.h"
#include "import/text/numbers.h"
#include "model/names.h"
#include "record/attached.h"
#include "store/store.h"

namespace rafter::cli {
namespace {

constexpr std::size_t longest_region_name = 240;

struct RecordArguments {
  launch::Options options;
  std::optional<std::string> output;
  std::optional<std::string> process;
  std::optional<std::string> pass;
  std::optional<std::string> sampler;
  std::optional<std::string> stress;
  std::optional<std::string> interval;
  bool once = false;
  bool quiet = false;
  bool no_source = false;
  bool no_objects = false;
};

// "10ms" or "0.5s". A bare number is milliseconds, as it is to perf.
double seconds_of(const std::string& interval) {
  const import::Quantity parts = import::split_quantity(interval);
  const import::Numeral number = import::read_numeral(parts.number);
  const double seconds =
      number.value * import::seconds_in(parts.unit.empty() ? "ms" : parts.unit).value_or(0);
  if (number.kind == import::Numeral::Kind::number && seconds >= 0.001 && seconds <= 3600)
    return seconds;
  throw Error(ExitStatus::bad_input,
              fmt::format("--interval {} is not between 1 ms and an hour", in_quotes(interval)),
              "write it as 10ms or 0.5s; a bare number is milliseconds");
}

void check_window(const RecordArguments& given) {
  const launch::Options& options = given.options;
  if (given.process && !options.command.empty())
    throw Error(ExitStatus::bad_input, "--pid takes no program",
                "give a process or a program, not both");
  if (given.process && (options.twice || options.pass || options.counters || options.ranks)) {
    throw Error(ExitStatus::bad_input,
                "--pid takes none of --twice, --pass, --counters and --ranks", "leave them out");
  }
  if (options.stop && !options.duration)
    throw Error(ExitStatus::bad_input, "--stop ends the program when a window closes",
                "add --duration");
  if ((options.skip || options.duration) && (options.twice || options.pass)) {
    throw Error(ExitStatus::bad_input,
                "--skip and --duration would choose different work in each pass",
                "leave out --twice and --pass");
  }
  if (!(options.skip.value_or(0) >= 0) || !(options.checkpoint_seconds.value_or(0) >= 0) ||
      !(options.duration.value_or(1) > 0)) {
    throw Error(ExitStatus::bad_input,
                "--skip and --checkpoint cannot be negative, and --duration must be positive",
                "give each in seconds");
  }
}

void check(const RecordArguments& given) {
  check_window(given);
  if (given.options.command.empty() && !given.process) {
    throw Error(ExitStatus::bad_input, "no program was given",
                "write 'rafter record -- ./program ARGUMENTS'");
  }
  const launch::Options& options = given.options;
  if (options.twice && (given.once || options.counters)) {
    throw Error(ExitStatus::bad_input, "--twice takes neither --once nor --counters",
                "leave one out");
  }
  if (options.region && (options.region->empty() || options.region->size() > longest_region_name)) {
    throw Error(ExitStatus::bad_input, "--region needs a name of 1 to 240 bytes",
                "give that of a marker or a function");
  }
  if (options.counters &&
      (options.region || options.skip || options.duration || options.caches || options.all_sets)) {
    throw Error(ExitStatus::bad_input,
                "--counters takes none of --region, --skip, --duration, --cache and --all-sets",
                "leave them out; marked regions still get their rows");
  }
  if (options.counters && options.timeline) {
    throw Error(ExitStatus::bad_input,
                "--timeline needs the translator, which --counters does not run",
                "make a recording with each");
  }
  if (given.interval && !options.timeline && !given.once &&
      (options.twice || options.pass || options.counters)) {
    throw Error(ExitStatus::bad_input,
                "--interval is for time windows, which these passes do not give",
                options.twice ? "add --timeline" : "leave one out");
  }
  if (options.pass && (given.once || options.twice || options.timeline || options.counters)) {
    throw Error(ExitStatus::bad_input,
                "--pass takes none of --once, --twice, --timeline and --counters", "leave one out");
  }
#ifndef __x86_64__
  if (!options.counters) {
    throw Error(ExitStatus::own_failure, "the translator runs only on x86-64",
                "recording on this processor needs --counters");
  }
#endif
}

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
  given.options.counters = given.options.counters || given.options.counter_table;
  if (given.pass) given.options.pass = from_name<PassKind>(*given.pass);
  check(given);
  // Copies of stacks come and go all through a pass, and must not cost page faults each time.
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  // Gathering the freed nodes of large maps afterwards takes longer than freeing them at once.
  mallopt(M_MXFAST, 0);
  launch::Options& options = given.options;
  if (given.interval) options.interval_seconds = seconds_of(*given.interval);
  if (options.all_sets && !options.twice && (options.timeline || given.interval))
    say("--all-sets leaves the times unknown, so there will be no timeline; --twice gives one");
  options.timeline = options.timeline || given.once || given.interval;
  options.placement = launch::own_placement();
  if (!given.process) {
    check_launch(options, given.output);
    run_natively_unless_chosen(options);
  }
  if (given.output)
    given.output =
        launch::file_name_for(*given.output, options.placement ? options.placement->rank : 0);
  options.objects = !given.no_objects;
  options.keep_source = !given.no_source;
  if (given.sampler == "perf") options.sampler = launch::SamplerChoice::perf;
  if (given.sampler == "timer") options.sampler = launch::SamplerChoice::timer;
  if (given.sampler == "perf" && !options.twice && !options.pass && !options.counters)
    say("--sampler perf is for a native run, which --twice adds; this one is sampled by timers");
  options.short_bursts = given.stress == "short-bursts";
  options.no_linking = given.stress == "no-linking";
  options.far_cache = given.stress == "far-cache";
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
