#include "collect/translated_pass.h"

#include "collect/bursts/times.h"
#include "collect/bursts/traffic.h"
#include "collect/counting/folding.h"
#include "collect/counting/geometry.h"
#include "collect/gpu/watch.h"
#include "collect/harvest.h"
#include "collect/refusals.h"
#include "collect/sampling/mailbox_sampler.h"
#include "collect/time_pass.h"
#include "wire/loader_call.h"

namespace rafter::collect {
namespace {

using wire::Refusal;

bool reads_clock(Registry& registry, const Arena& arena, const Tally& tally) {
  // The dynamic loader times itself in every program.
  return arena.head().reads_clock ||
         std::ranges::any_of(tally.clock_readers(), [&](symbols::ModuleId module) {
           return !registry.catalog[module].name().starts_with("ld-");
         });
}

// Keeps counts and times to the part of the run that --skip and --duration choose.
class Stretch {
 public:
  Stretch(const launch::Options& options, Harvest& harvest, TimeLedger& ledger)
      : options_(options),
        harvest_(harvest),
        ledger_(ledger),
        begun_(options.skip.value_or(0) == 0) {
    if (!begun_) ledger.limit(never, never);
  }

  void follow() {
    const double now = launch::monotonic_seconds();
    if (!begun_ && now >= begin_) {
      harvest_.restart();
      ledger_.limit(begin_ = (now + launch::monotonic_seconds()) / 2, never);
      begun_ = true;
    } else if (begun_ && !ended_ && now >= begin_ + options_.duration.value_or(never)) {
      harvest_.stop();
      ledger_.limit(begin_, (now + launch::monotonic_seconds()) / 2);
      ended_ = true;
    }
  }

  void end(Registry& registry) {
    if (!begun_) {
      registry.warn(
          {"nothing-selected",
           "The profile is empty: the program ended within the time to --skip. Skip less."});
      harvest_.restart();
    }
    harvest_.stop();
  }

 private:
  static constexpr double never = 1e100;
  const launch::Options& options_;
  Harvest& harvest_;
  TimeLedger& ledger_;
  double begin_ = launch::monotonic_seconds() + options_.skip.value_or(0);
  bool begun_;
  bool ended_ = false;
};

void model_the_core(Observations& pass) {
  Modelling& modelling = *pass.modelling;
  modelling.finish(*pass.counts, 1024.0 * static_cast<double>(pass.ending.usage.ru_maxrss));
  modelling.annotate(*pass.counts);
  for (auto& [id, region] : pass.by_region) modelling.annotate(region.counts);
  if (const auto warning = modelling.warning()) pass.registry.warn(*warning);
}

void observe(launch::Start& start, const launch::Options& options, const wire::Settings& settings,
             const CountFacts* traffic, Observations& pass) {
  Registry& registry = pass.registry;
  launch::Command& command = start.command;
  const bool timed = settings.stacks;
  Arena arena(settings, MailboxSampler::wanted_bytes(), registry.catalog);
  wire::prepare_loader_call(command.path, arena.descriptor(), command.arguments,
                            command.environment);
  command.path = arena.head().settings.loader.data();
  launch::Process process(command, start.streams, start.signals, {arena.descriptor()});

  TimeLedger ledger(registry.paths, registry.ranks);
  MailboxSampler sampler(arena.mailbox(), registry, ledger);
  if (!timed) sampler.leave_time_out();
  WindowLedger windows(registry.catalog, 1e-9 * static_cast<double>(settings.interval_ns), traffic);
  if (settings.interval_ns != 0) sampler.feed(windows);
  if (settings.paths) sampler.feed(*pass.modelling);
  Harvest harvest(arena, registry.regions, registry.ranks, sampler.regions(),
                  settings.interval_ns != 0 ? &windows : nullptr);
  Stretch stretch(options, harvest, ledger);
  const int id = process.id();
  pass.ending = process.run([&] {
    stretch.follow();
    sampler.collect(false);
    if (timed) note_where_blocked(id, sampler, registry.catalog, registry.paths, ledger);
    harvest.take_finished();
  });
  sampler.collect(true);
  stretch.end(registry);
  registry.regions.note_faults(sampler.regions());

  const wire::ArenaHead& head = arena.head();
  pass.refusal = why_incomplete(head);
  pass.was_stopped =
      head.has_ended_program || (head.processes == 0 && head.refusal == Refusal::none);
  if (head.refusal != Refusal::none && head.refusal != Refusal::child_not_followed)
    pass.uncounted = sampler.uncounted();
  pass.pace = sampler.pace();
  pass.reads_clock = reads_clock(registry, arena, harvest.tally());
  if (timed) {
    pass.times = ledger.finish(pass.ending);
    pass.times->knows_regions = true;
    warn_of_gaps(registry, *pass.times, sampler.dropped());
  }
  if (harvest.tally().blocks().empty() && pass.refusal) return;
  pass.counts = facts_of(harvest.tally(), registry.catalog, registry.paths, sampler.pace());
  pass.windows = windows.finish(pass.ending);
  if (!pass.uncounted) pass.by_region = harvest.by_region();
  if (!pass.uncounted && settings.objects)
    pass.objects = harvest.objects().finish(std::move(sampler.allocations()));
  const BurstFindings* bursts = harvest.bursts();
  if (bursts != nullptr)
    estimate_traffic(*bursts, *pass.counts, nullptr, pass.objects ? &*pass.objects : nullptr);
  if (settings.paths) model_the_core(pass);
  if (bursts != nullptr && pass.times)
    estimate_times(*bursts, *pass.counts, registry.catalog, *pass.times, registry.paths);
  if (!pass.uncounted) {
    pass.python = python_facts(head.python, harvest.take_places(),
                               {registry, pass.times, pass.objects, bursts, pass.modelling.get()});
  }
}

}  // namespace

wire::Settings settings_for(const launch::Options& options, Device& host) {
  wire::Settings settings{.short_bursts = options.short_bursts,
                          .all_sets = options.all_sets,
                          .no_linking = options.no_linking,
                          .far_cache = options.far_cache};
  settings.cpus = launch::allowed_cpus();
  options.region.value_or("").copy(settings.function.data(), settings.function.size() - 1);
  for (const auto& [cpu, node] : host.node_of_cpu) {
    settings.has_nodes = true;
    if (static_cast<std::size_t>(cpu) < settings.node_of_cpu.size())
      settings.node_of_cpu[cpu] = node;
  }
  if (options.caches) override_caches(host.caches, *options.caches);
  shape_caches(host.caches, settings);
  return settings;
}

Observations run_translated_pass(launch::Start start, Registry registry,
                                 const launch::Options& options, const launch::Step& step,
                                 wire::Settings settings, const Device& host,
                                 const CountFacts* traffic) {
  settings.tracing = step.tracing;
  settings.objects = options.objects && step.tracing != wire::Tracing::never;
  settings.stacks = step.is_timed;
  // A native pass has times only by address, which a line of Python has not.
  settings.python_places = step.kind == PassKind::count && !step.is_hidden;
  settings.interval_ns =
      step.has_windows ? static_cast<std::uint64_t>(1e9 * options.interval_seconds) : 0;
  Observations seen{std::move(registry)};
  if (step.tracing != wire::Tracing::never)
    seen.modelling = Modelling::of(host, seen.registry.catalog,
                                   options.placement ? options.placement->neighbours : 1);
  settings.paths = seen.modelling != nullptr;
  std::optional<GpuWatch> gpu;
  if (!step.is_hidden && step.kind == PassKind::count) gpu.emplace(start.command, seen.registry);
  observe(start, options, settings, traffic, seen);
  if (gpu) seen.gpu = gpu->finish(seen.registry);
  return seen;
}

}  // namespace rafter::collect
