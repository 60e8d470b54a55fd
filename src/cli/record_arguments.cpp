#include "cli/record_arguments.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"
#include "import/text/numbers.h"
#include "model/names.h"

namespace rafter::cli {
namespace {

constexpr std::size_t longest_region_name = 240;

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

}  // namespace

void settle(RecordArguments& given) {
  launch::Options& options = given.options;
  options.counters = options.counters || options.counter_table;
  if (given.pass) options.pass = from_name<PassKind>(*given.pass);
  check(given);
  if (given.interval) options.interval_seconds = seconds_of(*given.interval);
  if (options.all_sets && !options.twice && (options.timeline || given.interval))
    say("--all-sets leaves the times unknown, so there will be no timeline; --twice gives one");
  options.timeline = options.timeline || given.once || given.interval;
  options.objects = !given.no_objects;
  options.keep_source = !given.no_source;
  if (given.sampler == "perf") options.sampler = launch::SamplerChoice::perf;
  if (given.sampler == "timer") options.sampler = launch::SamplerChoice::timer;
  if (given.sampler == "perf" && !options.twice && !options.pass && !options.counters)
    say("--sampler perf is for a native run, which --twice adds; this one is sampled by timers");
  options.short_bursts = given.stress == "short-bursts";
  options.no_linking = given.stress == "no-linking";
  options.far_cache = given.stress == "far-cache";
}

}  // namespace rafter::cli
