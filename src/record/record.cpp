#include "record/record.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "base/signals.h"
#include "base/terminal.h"
#include "record/agreement.h"
#include "record/assembly.h"
#include "record/counting/geometry.h"
#include "record/endings.h"
#include "record/launch/channels.h"
#include "record/launch/shared_memory.h"
#include "record/launch/streams.h"
#include "record/time_pass.h"
#include "record/translated_pass.h"

namespace rafter::record {
namespace {

class Recorder {
 public:
  Recorder(const Options& options, Input& input, std::optional<Channels> channels, Command command,
           Profile machine, std::optional<EventPlan> events, const GpuRoofs& gpu_roofs)
      : options_(options),
        gpu_roofs_(gpu_roofs),
        input_(input),
        channels_(std::move(channels)),
        session_{std::move(command),
                 Ranks(options.command.front(), options.placement, options.ranks),
                 Regions(options.region), options.skip.value_or(0), options.duration},
        recording_{std::move(machine)} {
    recording_.profile.run.command = options.command;
    if (events) seen_.counters.emplace(std::move(*events), session_.catalog);
    settings_ = {.short_bursts = options.short_bursts,
                 .all_sets = options.all_sets,
                 .no_linking = options.no_linking,
                 .far_cache = options.far_cache};
    options.region.value_or("").copy(settings_.function.data(), settings_.function.size() - 1);
    for (const auto& [cpu, node] : recording_.profile.devices.front().node_of_cpu) {
      settings_.has_nodes = true;
      if (static_cast<std::size_t>(cpu) < settings_.node_of_cpu.size())
        settings_.node_of_cpu[cpu] = node;
    }
    shape_caches(recording_.profile.devices.front().caches, settings_);
  }

  Recording run() {
    if (seen_.counters || options_.pass == "time") {
      time_natively();
      return finish();
    }
    if (options_.pass == "gpu") {
      note_pass("gpu", seen_.gpu.measure_alone(session_));
      return finish();
    }
    const std::optional<Warning> obstacle = why_untranslatable(session_.command);
    if (obstacle) session_.warnings.push_back(*obstacle);
    if (options_.twice) {
      run_twice(!obstacle);
    } else if (obstacle) {
      time_natively();
    } else {
      count_or_time();
    }
    if (!options_.twice && !options_.pass) seen_.gpu.say_what_a_second_run_adds(session_);
    return finish();
  }

 private:
  void run_twice(bool is_translatable) {
    if (is_translatable) {
      say(options_.timeline ? "the program runs three times: to time it, to count its work, and to "
                              "follow that over time"
                            : "the program runs twice, to time it and to count its work (a third "
                              "time if it may time itself)");
    }
    time_natively();
    try {
      if (seen_.gpu.has_kernels() && may_go_on()) measure_gpu();
      if (!seen_.gpu.has_kernels() && is_translatable && may_go_on()) count_traffic();
      if (options_.timeline && seen_.counts && may_go_on()) recount_ = run_hidden(false, false);
    } catch (const Error& error) {
      warn_not_counted(error);
    }
  }

  void note_pass(const char* name, const Ending& ending) {
    input_.end_pass();
    Run& run = recording_.profile.run;
    if (run.passes.empty()) {
      run.exit_status = recording_.status = ending.status;
      run.signal = recording_.signal = ending.signal;
      run.complete = !ending.signal;
      run.footprint_bytes = 1024.0 * static_cast<double>(ending.usage.ru_maxrss);
      warn_of_first_ending(session_, ending);
      if (channels_) obstacle_ = obstacle_to_repeating(ending, input_, *channels_);
    } else {
      recording_.signal = session_.signals.interruption();
      if (const auto warning = warning_of_cut(session_.signals, ending)) {
        session_.warn(*warning);
        may_repeat_ = false;
      }
    }
    if (session_.signals.interruption()) run.complete = false;
    run.passes.push_back({name, ending.end - ending.start});
  }

  bool may_go_on() {
    session_.signals.relay(std::nullopt);
    if (const auto signal = session_.signals.latest(); signal && !obstacle_)
      obstacle_ = "it was sent " + signal_text(*signal);
    if (obstacle_ && std::exchange(may_repeat_, false) && !seen_.counts) {
      session_.warn(
          {"not-counted", fmt::format("FLOPs and bytes are unknown. The program was not run again, "
                                      "because {}. Record it without --twice.",
                                      *obstacle_)});
    }
    return may_repeat_;
  }

  // No wait of the first run was longer than that run.
  double patience() const { return 2 + 1.5 * recording_.profile.run.passes.front().seconds; }

  std::uint64_t interval_ns() const {
    return static_cast<std::uint64_t>(1e9 * options_.interval_seconds);
  }

  // The translator's memory is made before the program starts, so this is still its only run.
  void count_or_time() {
    try {
      count_once();
    } catch (const NoSharedMemory& error) {
      if (options_.pass || options_.all_sets || options_.skip || options_.duration) throw;
      seen_.gpu.stop_watching(session_);
      warn_not_counted(error);
      time_natively();
    }
  }

  void warn_not_counted(const Error& error) {
    session_.warn({"not-counted", fmt::format("FLOPs and bytes are unknown: {}; {}.", error.what(),
                                              error.hint())});
  }

  // The only run. Tracing every access slows it too much for its times to mean anything.
  void count_once() {
    const bool timed = !options_.pass && !options_.all_sets;
    settings_.tracing = timed ? wire::Tracing::in_bursts : wire::Tracing::always;
    settings_.objects = options_.objects;
    settings_.stacks = timed;
    settings_.interval_ns = timed && options_.timeline ? interval_ns() : 0;
    if (!options_.pass) seen_.gpu.watch(session_);
    TranslatedPass& pass =
        seen_.traffic.emplace(run_translated_pass(session_, {}, settings_, timed));
    seen_.gpu.stop_watching(session_);
    note_pass(options_.pass ? "traffic" : "count", pass.ending);
    if (pass.was_stopped && !pass.ending.signal) {
      say("the translator could not run the program to its end; '--pass time' does without it");
      recording_.profile.run.complete = false;
      recording_.status = static_cast<int>(ExitStatus::own_failure);
    }
    seen_.windows = std::move(pass.windows);
    seen_.times = std::move(pass.times);
    seen_.counts = std::move(pass.counts);
    seen_.by_region = std::move(pass.by_region);
    if (pass.refusal) session_.warnings.push_back(*pass.refusal);
  }

  void time_natively() {
    const Descriptor input = input_.begin_pass();
    seen_.gpu.watch(session_);
    TimePass pass = run_time_pass(session_, {input.get()}, options_.sampler,
                                  seen_.counters ? &*seen_.counters : nullptr);
    seen_.gpu.stop_watching(session_);
    note_pass(seen_.counters ? "counters" : "time", pass.ending);
    seen_.times = std::move(pass.times);
  }

  void measure_gpu() {
    const Descriptor input = input_.begin_pass();
    if (const auto ending = seen_.gpu.measure(session_, input.get(), recording_.status, patience()))
      note_pass("gpu", *ending);
  }

  TranslatedPass run_hidden(bool traffic, bool timed) {
    const char* name = traffic ? "traffic" : "count";
    show_progress(fmt::format("rafter: {} pass, with the program's output hidden", name));
    const Descriptor input = input_.begin_pass();
    HiddenOutput output;
    settings_.tracing = traffic ? wire::Tracing::always : wire::Tracing::never;
    settings_.objects = traffic && options_.objects;
    settings_.stacks = timed;
    settings_.interval_ns = options_.timeline && !traffic && !timed ? interval_ns() : 0;
    TranslatedPass pass =
        run_translated_pass(session_, {input.get(), output.descriptor(), patience()}, settings_,
                            timed, seen_.counts ? &*seen_.counts : nullptr);
    note_pass(name, pass.ending);
    seen_.windows = std::move(pass.windows);
    show_progress("");
    const std::string tail = output.finish();
    const bool was_cut =
        session_.signals.latest() || pass.ending.was_stuck || !pass.ending.outlived.empty();
    if (was_cut) pass.counts.reset();
    if (pass.ending.status != recording_.status && !was_cut && !pass.was_stopped) {
      say(fmt::format("the {} pass ended with status {}, not {}{}", name, pass.ending.status,
                      recording_.status, tail.empty() ? "" : "; its output ended with:"));
      std::fwrite(tail.data(), 1, tail.size(), stderr);
    }
    return pass;
  }

  void count_traffic() {
    if (!seen_.times) {
      TranslatedPass timed = run_hidden(false, true);
      if (timed.counts) {
        seen_.times = std::move(timed.times);
        session_.warnings.push_back(
            {"times-from-count-pass",
             "Times are a little too long: they come from a count pass, because perf events are "
             "refused here and the sampler cannot enter a static program. Link it dynamically."});
      }
      session_.paths.forget_work();
      if (!may_go_on() || timed.ending.signal) return;
    }
    seen_.traffic = run_hidden(true, false);
    seen_.counts = std::move(seen_.traffic->counts);
    if (seen_.counts) seen_.by_region = std::move(seen_.traffic->by_region);
    if (seen_.traffic->refusal) session_.warnings.push_back(*seen_.traffic->refusal);
  }

  void check_agreement(Attribution& attribution) {
    const KernelSet uncounted = forget_uncounted(attribution);
    if (!options_.twice || !seen_.times) return;
    const auto warn = [&](const KernelSet& kernels, const std::string& reason) {
      if (!kernels.empty()) session_.warnings.push_back(disjoin(attribution, kernels, reason));
    };
    if (seen_.traffic->ending.status != recording_.status) {
      KernelSet all(attribution.kernels.size());
      std::iota(all.begin(), all.end(), 0);
      return warn(all, fmt::format("it ended with status {}, then {}", recording_.status,
                                   seen_.traffic->ending.status));
    }
    if (seen_.traffic->refusal) {
      for (const std::size_t index : uncounted) attribution.kernels[index].joinable = false;
    } else if (!uncounted.empty()) {
      return warn(uncounted, "code that was hot in the first did not run in the second");
    }
    const KernelSet suspects = not_slowed(attribution, seen_.traffic->pace);
    if (!seen_.traffic->reads_clock || suspects.empty()) return;
    if (!recount_ && may_go_on()) recount_ = run_hidden(false, false);
    if (recount_ && recount_->counts) {
      warn(counted_differently(attribution, *seen_.counts, *recount_->counts, suspects),
           "how much it does depends on its speed or on chance");
    } else {
      warn(suspects, "it seems to run by the clock, and no third pass could check that");
    }
  }

  Recording finish() {
    Attribution attribution = attribute_all(options_, session_, seen_);
    if (seen_.counts) check_agreement(attribution);
    assemble(options_, gpu_roofs_, session_, seen_, std::move(attribution), recording_.profile);
    return std::move(recording_);
  }

  const Options& options_;
  const GpuRoofs& gpu_roofs_;
  Input& input_;
  std::optional<Channels> channels_;     // under --twice
  std::optional<std::string> obstacle_;  // to running the program again
  bool may_repeat_ = true;
  Session session_;
  Recording recording_;
  wire::Settings settings_;
  Observations seen_;
  std::optional<TranslatedPass> recount_;
};

}  // namespace

Recording record(const Options& options, const std::function<Profile()>& machine,
                 const GpuRoofs& gpu_roofs) {
  Input input(options.twice);
  std::optional<Channels> channels;
  if (options.twice) channels.emplace(options.command);
  Command command = find_command(options.command);
  std::vector<Cache> trial;
  if (options.caches) override_caches(trial, *options.caches);
  std::optional<EventPlan> events;
  if (options.counters) events = plan_events(options.counter_table);
  Profile roofs = machine();
  if (options.caches) override_caches(roofs.devices.front().caches, *options.caches);
  return Recorder(options, input, std::move(channels), std::move(command), std::move(roofs),
                  std::move(events), gpu_roofs)
      .run();
}

}  // namespace rafter::record
