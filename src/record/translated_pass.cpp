#include "record/translated_pass.h"

#include "record/attribution/folding.h"
#include "record/bursts/times.h"
#include "record/bursts/traffic.h"
#include "record/counting/harvest.h"
#include "record/refusals.h"
#include "record/sampling/mailbox_sampler.h"
#include "record/time_pass.h"
#include "wire/loader_call.h"

namespace rafter::record {
namespace {

using wire::Refusal;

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
                  settings.interval_ns != 0 ? &windows : nullptr);
  Stretch stretch(session, harvest, ledger);
  const int id = process.id();
  TranslatedPass pass{process.run([&] {
    stretch.follow();
    sampler.collect(false);
    if (timed) note_where_blocked(id, sampler, session.catalog, session.paths, ledger);
    harvest.take_finished();
  })};
  sampler.collect(true);
  stretch.end();
  session.regions.note_faults(sampler.regions());

  const wire::ArenaHead& head = arena.head();
  if (getenv("DBG"))
    fprintf(stderr, "DBG work %.3g traced %.1f%% bursts %u\n", (double)head.schedule.work,
            100.0 * head.schedule.traced_work / head.schedule.work,
            head.schedule.stage.load().burst);  // DBG
  pass.refusal = why_incomplete(head);
  pass.was_stopped =
      head.has_ended_program || (head.processes == 0 && head.refusal == Refusal::none);
  if (head.refusal != Refusal::none && head.refusal != Refusal::child_not_followed)
    pass.uncounted = sampler.uncounted();
  pass.pace = sampler.pace();
  pass.reads_clock = reads_clock(session, arena, harvest.tally());
  if (timed) {
    pass.times = ledger.finish(pass.ending);
    pass.times->knows_regions = true;
    warn_of_gaps(session, *pass.times, sampler.dropped());
  }
  if (harvest.tally().blocks().empty() && pass.refusal) return pass;
  pass.counts = facts_of(harvest.tally(), session.catalog, session.paths, sampler.pace());
  pass.windows = windows.finish(pass.ending);
  if (!pass.uncounted) pass.by_region = harvest.by_region();
  if (!pass.uncounted && settings.objects)
    pass.objects = harvest.objects().finish(std::move(sampler.allocations()));
  if (const BurstFindings* bursts = harvest.bursts()) {
    estimate_traffic(*bursts, *pass.counts, nullptr, pass.objects ? &*pass.objects : nullptr);
    if (pass.times) estimate_times(*bursts, *pass.counts, *pass.times, session.paths);
  }
  return pass;
}

}  // namespace rafter::record
