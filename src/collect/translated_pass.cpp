#include "collect/translated_pass.h"

#include <fmt/format.h>

#include <thread>

#include "attach/attach.h"
#include "collect/bursts/times.h"
#include "collect/bursts/traffic.h"
#include "collect/counting/folding.h"
#include "collect/counting/geometry.h"
#include "collect/gpu/watch.h"
#include "collect/harvest.h"
#include "collect/jit_watch.h"
#include "collect/refusals.h"
#include "collect/sampling/mailbox_sampler.h"
#include "collect/time_pass.h"
#include "isa/instruction.h"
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

void model_the_core(Observations& pass) {
  Modelling& modelling = *pass.modelling;
  modelling.finish(*pass.counts, 1024.0 * static_cast<double>(pass.ending.usage.ru_maxrss));
  modelling.annotate(*pass.counts);
  for (auto& [id, region] : pass.by_region) modelling.annotate(region.counts);
  if (const auto warning = modelling.warning()) pass.registry.warn(*warning);
}

wire::Settings settings_of(const Translation& how, bool is_modelled) {
  wire::Settings settings = how.settings;
  settings.tracing = how.step.tracing;
  settings.objects = how.options.objects && how.step.tracing != wire::Tracing::never;
  settings.stacks = how.step.is_timed;
  settings.interval_ns =
      how.step.has_windows ? static_cast<std::uint64_t>(1e9 * how.options.interval_seconds) : 0;
  // A native pass has times only by address, which a line of Python has not.
  settings.python_places = how.step.kind == PassKind::count && !how.step.is_hidden;
  settings.paths = is_modelled;
  return settings;
}

Observations with_model(Registry registry, const Translation& how) {
  Observations seen{std::move(registry)};
  const auto& placement = how.options.placement;
  if (how.step.tracing != wire::Tracing::never)
    seen.modelling =
        Modelling::of(how.host, seen.registry.catalog, placement ? placement->neighbours : 1);
  return seen;
}

class TranslatedPass : public LivePass {
 public:
  TranslatedPass(Registry registry, const Translation& how)
      : seen_(with_model(std::move(registry), how)),
        arena_(settings_of(how, seen_.modelling != nullptr), MailboxSampler::wanted_bytes(),
               registry_.catalog),
        windows_(registry_.catalog, 1e-9 * static_cast<double>(settings_.interval_ns),
                 how.traffic) {}
  ~TranslatedPass() override {
    if (is_attached_ && !head_.lets_go) arena_.let_go();
  }

  void launch(launch::Start start, bool watches_gpu) {
    launch::Command& command = start.command;
    if (watches_gpu) gpu_.emplace(command, registry_);
    jit_.emplace(command, registry_.catalog);
    wire::prepare_loader_call(command.path, arena_.descriptor(), command.arguments,
                              command.environment);
    command.path = settings_.loader.data();
    target_ =
        &process_.emplace(command, start.streams, start.signals, std::vector{arena_.descriptor()});
    begin_collecting();
  }

  void attach(launch::RunningProcess& process) {
    target_ = &process;
    // The first burst of a program takes the caches for empty.
    head_.schedule.stage = {.is_over = true};
    head_.exact_accesses_left = 0;
    heart_ = std::jthread([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20)))
        ++head_.attachment.heartbeat;
    });
    begin_collecting();
    if constexpr (isa::host_is_x86) {
      try {
        is_attached_ = attach::take_over(process.id(), head_);
      } catch (...) {
        head_.lets_go = true;
        throw;
      }
    }
    if (!is_attached_) {
      head_.lets_go = true;
      throw attach::Obstacle(cause_of_refusal(head_));
    }
    const double start = 1e-9 * static_cast<double>(head_.attachment.began_ns);
    process.set_start(start);
    ledger_.restart(start);
  }

  launch::Target& target() override { return *target_; }

  void collect() override {
    sampler_->collect(false);
    if (settings_.stacks)
      note_where_blocked(target_->id(), *sampler_, registry_.catalog, registry_.paths, ledger_);
    harvest_->take_finished();
  }

  bool has_lost_target() const override { return is_attached_ && head_.refusal != Refusal::none; }

  void await_window() override {
    ledger_.keep_from(TimeLedger::never);
    harvest_->restart(head_.stretch + 1);
  }
  void open_window(double time) override {
    ledger_.keep_from(time);
    begin_stretch();
  }
  void close_window(double time) override {
    ledger_.keep_until(time);
    head_.lets_go = true;
  }

  void end_stretch() override {
    begin_stretch();
    // Each thread that runs hears of it within a tick.
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
  }
  void restart(double time) override {
    ledger_.restart(time);
    sampler_->restart();
    registry_.contexts.forget_work();
    harvest_->restart(head_.stretch);
    if (seen_.modelling) seen_.modelling->restart();
  }

  std::function<void()> prepare_copy() override {
    return [this, copy = std::make_shared<Descriptor>(arena_.copy())] {
      is_copy_ = true;
      arena_.become(std::move(*copy));
      if (gpu_) gpu_->become_copy();
    };
  }

  Observations finish(const launch::Ending& ending) override {
    seen_.ending = ending;
    if (!is_copy_ && !ending.has_status) arena_.let_go();
    if (!is_copy_) sampler_->collect(true);
    harvest_->stop();
    if (ending.has_status) registry_.regions.note_faults(sampler_->regions());
    note_refusal();
    find_facts();
    if (gpu_) seen_.gpu = gpu_->finish(registry_, ending);
    return std::move(seen_);
  }

 private:
  // It starts a thread, so it comes after any fork.
  void begin_collecting() {
    MailboxSampler& sampler = sampler_.emplace(arena_.mailbox(), registry_, ledger_);
    WindowLedger* windows = settings_.interval_ns != 0 ? &windows_ : nullptr;
    if (!settings_.stacks) sampler.leave_time_out();
    if (windows != nullptr) sampler.feed(*windows);
    if (settings_.paths) sampler.feed(*seen_.modelling);
    harvest_.emplace(arena_, registry_.regions, registry_.ranks, sampler.regions(), windows);
  }

  void begin_stretch() {
    ++head_.stretch;
    head_.schedule.start_afresh();
  }

  void note_refusal() {
    if (has_lost_target()) {
      return registry_.warn(
          {"window-cut",
           fmt::format("The window closed early, and the process goes on natively, because {}.",
                       cause_of_refusal(head_))});
    }
    seen_.refusal = why_incomplete(head_);
    seen_.was_stopped =
        head_.has_ended_program || (head_.processes == 0 && head_.refusal == Refusal::none);
    if (head_.refusal != Refusal::none && head_.refusal != Refusal::child_not_followed)
      seen_.uncounted = sampler_->uncounted();
  }

  void find_facts() {
    Observations& pass = seen_;
    const Tally& tally = harvest_->tally();
    pass.pace = sampler_->pace();
    pass.reads_clock = reads_clock(registry_, arena_, tally);
    if (settings_.stacks) {
      pass.times = ledger_.finish(pass.ending);
      pass.times->knows_regions = true;
      warn_of_gaps(registry_, *pass.times, sampler_->dropped());
    }
    settle_generated_code(pass);
    if (tally.blocks().empty() && pass.refusal) return;
    pass.counts = facts_of(tally, registry_.catalog, registry_.paths, pass.pace);
    pass.counts->by_context = harvest_->calls().by_context();
    pass.windows = windows_.finish(pass.ending);
    if (!pass.uncounted) pass.by_region = harvest_->by_region();
    if (!pass.uncounted && settings_.objects)
      pass.objects = harvest_->objects().finish(std::move(sampler_->allocations()));
    if (pass.objects) sampler_->large_blocks().describe(*pass.objects);
    const BurstFindings* bursts = harvest_->bursts();
    if (bursts != nullptr)
      estimate_traffic(*bursts, *pass.counts, nullptr, pass.objects ? &*pass.objects : nullptr);
    if (settings_.paths) model_the_core(pass);
    if (bursts != nullptr && pass.times)
      estimate_times(*bursts, *pass.counts, registry_.catalog, *pass.times, registry_.paths);
    if (!pass.uncounted) {
      pass.python =
          python_facts(head_.python, harvest_->take_places(),
                       {registry_, pass.times, pass.objects, bursts, pass.modelling.get()});
    }
  }

  Observations seen_;
  Registry& registry_ = seen_.registry;
  std::optional<GpuWatch> gpu_;
  std::optional<JitWatch> jit_;
  Arena arena_;
  wire::ArenaHead& head_ = arena_.head();
  const wire::Settings& settings_ = head_.settings;
  std::optional<launch::Process> process_;
  launch::Target* target_ = nullptr;
  TimeLedger ledger_{registry_.paths, registry_.ranks};
  WindowLedger windows_;
  std::optional<MailboxSampler> sampler_;
  std::optional<Harvest> harvest_;
  std::jthread heart_;
  bool is_attached_ = false;
  bool is_copy_ = false;
};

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

std::unique_ptr<LivePass> translated_pass(launch::Start start, Registry registry,
                                          const Translation& how) {
  auto pass = std::make_unique<TranslatedPass>(std::move(registry), how);
  pass->launch(std::move(start), !how.step.is_hidden && how.step.kind == PassKind::count);
  return pass;
}

std::unique_ptr<LivePass> translated_pass(launch::RunningProcess& process, Registry registry,
                                          const Translation& how) {
  auto pass = std::make_unique<TranslatedPass>(std::move(registry), how);
  pass->attach(process);
  return pass;
}

}  // namespace rafter::collect
