#include "record/translated_pass.h"

#include <fmt/format.h>

#include "base/install.h"
#include "record/attribution/folding.h"
#include "record/counting/harvest.h"
#include "record/sampling/mailbox_sampler.h"
#include "record/time_pass.h"
#include "wire/loader_call.h"

namespace rafter::record {
namespace {

using wire::Refusal;

Warning not_counted(const std::string& reason) {
  return {"not-counted", fmt::format("FLOPs and bytes are unknown, because {}.", reason)};
}

std::optional<Warning> describe(Refusal refusal, std::string where) {
  if (where.empty()) where = "the program";
  switch (refusal) {
    case Refusal::none:
      return std::nullopt;
    case Refusal::uses_gs:
      return not_counted(where + " uses the %gs register, which the translator needs for itself");
    case Refusal::shadow_stack:
      return not_counted(where + " turns on a shadow stack: run it without one");
    case Refusal::far_transfer:
      return not_counted(where +
                         " makes a far jump, call or return, which the translator cannot follow");
    case Refusal::unknown_instruction:
      return not_counted(where +
                         " has an instruction that is newer than Rafter's decoder: build it for an "
                         "older processor");
    case Refusal::out_of_memory:
      return not_counted("the translator could not map memory: raise 'ulimit -v' and 'ulimit -f'");
    case Refusal::too_much_code:
      return not_counted(
          "the program ran more than four million different blocks: record a shorter run");
    case Refusal::cannot_load:
      return not_counted(where + " could not be loaded");
    case Refusal::old_processor:
      return not_counted("this processor has no XSAVE instruction");
    case Refusal::child_not_followed:
      return Warning{
          "child-not-counted",
          fmt::format(
              "The work of {} is not counted: it is setuid, 32-bit or unreadable, or it was "
              "started as another user or in another namespace. Record it on its own.",
              where)};
  }
  return std::nullopt;
}

bool reads_clock(Session& session, const Arena& arena, const Tally& tally) {
  // The dynamic loader times itself in every program.
  return arena.head().reads_clock ||
         std::ranges::any_of(tally.clock_readers(), [&](symbols::ModuleId module) {
           return !session.catalog[module].name().starts_with("ld-");
         });
}

// Keeps counts and times to the part of the run that --skip and --duration choose.
class Stretch {
 public:
  Stretch(Session& session, Harvest& harvest, TimeLedger& ledger)
      : session_(session), harvest_(harvest), ledger_(ledger), begun_(session.skip == 0) {
    if (!begun_) ledger.limit(never, never);
  }

  void follow() {
    const double now = monotonic_seconds();
    if (!begun_ && now >= begin_) {
      harvest_.restart();
      ledger_.limit(begin_ = (now + monotonic_seconds()) / 2, never);
      begun_ = true;
    } else if (begun_ && !ended_ && now >= begin_ + session_.duration.value_or(never)) {
      harvest_.stop();
      ledger_.limit(begin_, (now + monotonic_seconds()) / 2);
      ended_ = true;
    }
  }

  void end() {
    if (!begun_) {
      session_.warn(
          {"nothing-selected",
           "The profile is empty: the program ended within the time to --skip. Skip less."});
      harvest_.restart();
    }
    harvest_.stop();
  }

 private:
  static constexpr double never = 1e100;
  Session& session_;
  Harvest& harvest_;
  TimeLedger& ledger_;
  double begin_ = monotonic_seconds() + session_.skip;
  bool begun_;
  bool ended_ = false;
};

}  // namespace

std::optional<Warning> why_untranslatable(const Command& command) {
  if (access(injected_file("rafter-loader").c_str(), X_OK) != 0) {
    return not_counted("'lib/rafter/rafter-loader' is missing beside Rafter's 'bin'");
  }
  switch (command.kind) {
    case wire::ExecutableKind::privileged:
      return not_counted(
          "the program is setuid or setgid, and would lose its rights in the translator");
    case wire::ExecutableKind::foreign:
      return not_counted(
          "the program is 32-bit or for another processor, and the translator runs only x86-64");
    case wire::ExecutableKind::unreadable:
      return not_counted("the program's file cannot be read");
    default:
      return std::nullopt;
  }
}

TranslatedPass run_translated_pass(Session& session, Streams streams,
                                   const wire::Settings& settings, bool timed,
                                   const CountFacts* traffic) {
  Arena arena(settings, MailboxSampler::wanted_bytes(), session.catalog);
  Command command = session.command;
  wire::prepare_loader_call(command.path, arena.descriptor(), command.arguments,
                            command.environment);
  command.path = arena.head().settings.loader.data();
  Process process(command, streams, session.signals, {arena.descriptor()});

  TimeLedger ledger(session.paths, session.ranks);
  MailboxSampler sampler(arena.mailbox(), session, ledger);
  if (!timed) sampler.leave_time_out();
  WindowLedger windows(session.catalog, 1e-9 * static_cast<double>(settings.interval_ns), traffic);
  if (settings.interval_ns != 0) sampler.feed(windows);
  Harvest harvest(arena, session.regions, session.ranks, sampler.regions(),
                  settings.tracing == wire::Tracing::always
                      ? std::vector{Level::l2, Level::l3, Level::dram}
                      : std::vector<Level>(),
                  settings.interval_ns != 0 ? &windows : nullptr);
  Stretch stretch(session, harvest, ledger);
  TranslatedPass pass{process.run([&] {
    stretch.follow();
    sampler.collect(false);
    harvest.take_finished();
  })};
  sampler.collect(true);
  stretch.end();
  session.regions.note_faults(sampler.regions());
  const Tally& tally = harvest.tally();

  const Refusal refusal = arena.head().refusal;
  const bool has_counts = refusal == Refusal::none || refusal == Refusal::child_not_followed;
  pass.refusal = describe(refusal, arena.head().refused_at.data());
  pass.was_stopped = !has_counts && refusal != Refusal::too_much_code;
  if (has_counts && arena.head().processes == 0) {
    pass.refusal = not_counted("Rafter's loader did not start: check that Zydis is installed");
    pass.was_stopped = true;
  } else if (has_counts) {
    pass.counts = facts_of(tally, session.catalog, session.paths, sampler.pace());
    pass.by_region = harvest.by_region();
    if (settings.objects) pass.objects = harvest.objects().finish(std::move(sampler.allocations()));
    pass.windows = windows.finish(pass.ending);
  }
  pass.pace = sampler.pace();
  pass.reads_clock = reads_clock(session, arena, tally);
  if (timed) {
    pass.times = ledger.finish(pass.ending);
    pass.times->knows_regions = true;
    warn_of_gaps(session, *pass.times, sampler.dropped());
  }
  return pass;
}

}  // namespace rafter::record
