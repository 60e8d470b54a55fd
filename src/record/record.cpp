#include "record/record.h"

#include <fmt/format.h>

#include <numeric>

#include "base/terminal.h"
#include "record/agreement.h"
#include "record/attribution/callers.h"
#include "record/attribution/pieces.h"
#include "record/counters/counter_rows.h"
#include "record/counting/geometry.h"
#include "record/gpu/gpu_recording.h"
#include "record/launch/streams.h"
#include "record/objects/fixed_places.h"
#include "record/objects/object_rows.h"
#include "record/time_pass.h"
#include "record/timeline/window_rows.h"
#include "record/translated_pass.h"

namespace rafter::record {
namespace {

class Recorder {
 public:
  Recorder(const Options& options, Input& input, Command command, Profile machine,
           std::optional<EventPlan> events, const GpuRoofs& gpu_roofs)
      : options_(options),
        gpu_roofs_(gpu_roofs),
        input_(input),
        session_{std::move(command),
                 Ranks(options.command.front(), options.placement, options.ranks),
                 Regions(options.region), options.skip.value_or(0), options.duration},
        recording_{std::move(machine)} {
    recording_.profile.run.command = options.command;
    if (events) counters_.emplace(std::move(*events), session_.catalog);
    settings_ = {.all_sets = options.all_sets,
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
    if (counters_ || options_.pass == "time") {
      time_natively();
      return finish();
    }
    if (options_.pass == "gpu") {
      note_pass("gpu", gpu_.measure_alone(session_));
      return finish();
    }
    const std::optional<Warning> obstacle = why_untranslatable(session_.command);
    if (obstacle) session_.warnings.push_back(*obstacle);
    if ((options_.once || options_.pass) && !obstacle) {
      count_once(options_.pass.has_value());
    } else {
      if (!obstacle && options_.timeline) {
        say("the program runs three times, to time it, to count its work and to follow that over "
            "time; --once runs it once");
      } else if (!obstacle) {
        say("the program runs twice, to time it and to count its work (a third time if it may "
            "time itself); --once runs it once");
      }
      time_natively();
      try {
        if (gpu_.has_kernels() && may_go_on()) measure_gpu();
        if (!gpu_.has_kernels() && !obstacle && may_go_on()) count_traffic();
        if (options_.timeline && counts_ && may_go_on()) recount_ = run_hidden(false, false);
      } catch (const Error& error) {
        session_.warn({"not-counted", fmt::format("FLOPs and bytes are unknown: {}; {}.",
                                                  error.what(), error.hint())});
      }
    }
    return finish();
  }

 private:
  void note_pass(const char* name, const Ending& ending) {
    input_.end_pass();
    Run& run = recording_.profile.run;
    if (run.passes.empty()) {
      run.exit_status = recording_.status = ending.status;
      run.signal = recording_.signal = ending.signal;
      run.complete = !ending.signal;
    } else if (const auto interruption = session_.signals.interruption()) {
      recording_.signal = interruption;
    }
    if (session_.signals.interruption()) run.complete = false;
    run.passes.push_back({name, ending.end - ending.start});
  }

  bool may_go_on() {
    session_.signals.relay(std::nullopt);
    Run& run = recording_.profile.run;
    if (session_.signals.interruption()) run.complete = false;
    if (run.complete && !input_.can_repeat()) {
      session_.warnings.push_back(
          {"not-counted",
           "FLOPs and bytes are unknown, because the program's input could not "
           "be kept for a second run. Make room in TMPDIR, or use --once."});
    }
    return run.complete && input_.can_repeat();
  }

  std::uint64_t interval_ns() const {
    return static_cast<std::uint64_t>(1e9 * options_.interval_seconds);
  }

  // The only run: of the count pass, or of the traffic pass.
  void count_once(bool traffic) {
    settings_.traffic = traffic;
    settings_.objects = traffic && options_.objects;
    settings_.stacks = !traffic;
    settings_.interval_ns = traffic ? 0 : interval_ns();
    if (!traffic) gpu_.watch(session_);
    TranslatedPass& pass = traffic_.emplace(run_translated_pass(session_, {}, settings_, !traffic));
    gpu_.stop_watching(session_);
    note_pass(traffic ? "traffic" : "count", pass.ending);
    windows_ = std::move(pass.windows);
    times_ = std::move(pass.times);
    counts_ = std::move(pass.counts);
    by_region_ = std::move(pass.by_region);
    if (pass.refusal) session_.warnings.push_back(*pass.refusal);
    if (!pass.was_stopped) return;
    say("the program had to be stopped; without --once it runs natively first, and keeps its "
        "times");
    recording_.profile.run.complete = false;
    recording_.status = static_cast<int>(ExitStatus::own_failure);
  }

  void time_natively() {
    const Descriptor input = input_.begin_pass();
    gpu_.watch(session_);
    TimePass pass =
        run_time_pass(session_, {input.get()}, options_.sampler, counters_ ? &*counters_ : nullptr);
    gpu_.stop_watching(session_);
    note_pass(counters_ ? "counters" : "time", pass.ending);
    times_ = std::move(pass.times);
    recording_.profile.run.footprint_bytes =
        1024.0 * static_cast<double>(pass.ending.usage.ru_maxrss);
  }

  void measure_gpu() {
    const Descriptor input = input_.begin_pass();
    if (const auto ending = gpu_.measure(session_, input.get(), recording_.status))
      note_pass("gpu", *ending);
  }

  TranslatedPass run_hidden(bool traffic, bool timed) {
    const char* name = traffic ? "traffic" : "count";
    show_progress(fmt::format("rafter: {} pass, with the program's output hidden", name));
    const Descriptor input = input_.begin_pass();
    HiddenOutput output;
    settings_.traffic = traffic;
    settings_.objects = traffic && options_.objects;
    settings_.stacks = timed;
    settings_.interval_ns = options_.timeline && !traffic && !timed ? interval_ns() : 0;
    TranslatedPass pass = run_translated_pass(session_, {input.get(), output.descriptor()},
                                              settings_, timed, counts_ ? &*counts_ : nullptr);
    note_pass(name, pass.ending);
    windows_ = std::move(pass.windows);
    show_progress("");
    const std::string tail = output.finish();
    if (!recording_.profile.run.complete) pass.counts.reset();
    if (pass.ending.status != recording_.status && recording_.profile.run.complete &&
        !pass.was_stopped) {
      say(fmt::format("the {} pass ended with status {}, not {}{}", name, pass.ending.status,
                      recording_.status, tail.empty() ? "" : "; its output ended with:"));
      std::fwrite(tail.data(), 1, tail.size(), stderr);
    }
    return pass;
  }

  void count_traffic() {
    if (!times_) {
      TranslatedPass timed = run_hidden(false, true);
      if (timed.counts) {
        times_ = std::move(timed.times);
        session_.warnings.push_back(
            {"times-from-count-pass",
             "Times are a little too long: they come from a count pass, because perf events are "
             "refused here and the sampler cannot enter a static program. Link it dynamically."});
      }
      session_.paths.forget_work();
      if (!may_go_on() || timed.ending.signal) return;
    }
    traffic_ = run_hidden(true, false);
    counts_ = std::move(traffic_->counts);
    if (counts_) by_region_ = std::move(traffic_->by_region);
    if (traffic_->refusal) session_.warnings.push_back(*traffic_->refusal);
  }

  void check_agreement(Attribution& attribution) {
    const KernelSet uncounted = forget_uncounted(attribution);
    if (!traffic_ || !times_ || options_.once) return;
    const auto warn = [&](const KernelSet& kernels, const std::string& reason) {
      if (!kernels.empty()) session_.warnings.push_back(disjoin(attribution, kernels, reason));
    };
    if (traffic_->ending.status != recording_.status) {
      KernelSet all(attribution.kernels.size());
      std::iota(all.begin(), all.end(), 0);
      return warn(all, fmt::format("it ended with status {}, then {}", recording_.status,
                                   traffic_->ending.status));
    }
    if (traffic_->refusal) {
      for (const std::size_t index : uncounted) attribution.kernels[index].joinable = false;
    } else if (!uncounted.empty()) {
      return warn(uncounted, "code that was hot in the first did not run in the second");
    }
    const KernelSet suspects = not_slowed(attribution, traffic_->pace);
    if (!traffic_->reads_clock || suspects.empty() || traffic_->ending.signal || !may_go_on())
      return;
    if (!recount_) recount_ = run_hidden(false, false);
    if (recount_->counts) {
      warn(counted_differently(attribution, *counts_, *recount_->counts, suspects),
           "how much it does depends on its speed or on chance");
    }
  }

  Recording finish() {
    // Code that a counter saw needs a row, though no tick saw it.
    if (counters_ && times_) {
      for (const auto& [address, counts] : counters_->facts().by_address)
        times_->by_address[address];
    }
    Attribution attribution = attribute(
        session_.catalog, times_, counts_,
        {options_.keep_source, options_.placement || session_.ranks.surrounds_launcher()});
    if (counts_) check_agreement(attribution);
    divide_among_ranks(times_, counts_, attribution);
    session_.paths.adopt_early_workers();
    Profile& profile = recording_.profile;
    profile.callers =
        caller_tree(session_.catalog, session_.paths, attribution, gpu_.launch_nodes());
    profile.kernels = std::move(attribution.kernels);
    profile.total = attribution.total;
    if (counts_ && traffic_ && traffic_->objects) {
      add_fixed_places(*counts_, session_.catalog, *traffic_->objects);
      add_objects(*traffic_->objects, *counts_, attribution, session_, profile);
    }
    if (options_.pass) {
      add_pieces(session_.catalog, attribution, times_, traffic_ ? traffic_->pace : PaceFacts(),
                 profile);
    }
    session_.ranks.describe(times_, profile);
    if (const auto file = symbols::ElfFile::open(session_.command.path))
      profile.job.program_build = file->build_id();
    add_windows(windows_, attribution.addresses, profile);
    if (times_) profile.run.threads = times_->threads;
    if (options_.region && profile.kernels.empty()) {
      session_.warn(
          {"nothing-selected",
           fmt::format("The profile is empty: no region or function called '{}' ran. Check the "
                       "name, and that the function is not inlined.",
                       *options_.region)});
    } else if (!times_ && options_.pass.value_or("time") == "time") {
      session_.warnings.push_back(
          {"not-timed",
           "Times are unknown: perf events are refused here, and the timer sampler "
           "cannot enter this program. See 'rafter doctor'."});
    } else if (times_ && profile.total.samples < 50) {
      session_.warnings.push_back(
          {"few-samples", fmt::format("Times rest on only {} samples. Record a longer run.",
                                      *profile.total.samples)});
    }
    gpu_.add_rows(session_, gpu_roofs_, options_.keep_source, profile);
    for (const auto* warnings : {&session_.warnings, &attribution.warnings}) {
      profile.warnings.insert(profile.warnings.end(), warnings->begin(), warnings->end());
    }
    const auto region_rows =
        session_.regions.add_rows(session_.catalog, times_, counts_, by_region_, profile);
    if (counters_ && times_) {
      add_counters(counters_->facts(), attribution.addresses, *times_, region_rows,
                   session_.catalog, profile);
    }
    return std::move(recording_);
  }

  const Options& options_;
  const GpuRoofs& gpu_roofs_;
  Input& input_;
  Session session_;
  Recording recording_;
  wire::Settings settings_;
  std::optional<TimeFacts> times_;
  std::optional<CountFacts> counts_;
  std::map<int, RegionCounts> by_region_;
  std::optional<TranslatedPass> traffic_;
  std::optional<TranslatedPass> recount_;
  std::vector<CountedWindow> windows_;
  std::optional<CounterSampler> counters_;
  GpuRecording gpu_;
};

}  // namespace

Recording record(const Options& options, const std::function<Profile()>& machine,
                 const GpuRoofs& gpu_roofs) {
  Input input(!options.once && !options.counters && !options.pass);
  Command command = find_command(options.command);
  std::vector<Cache> trial;
  if (options.caches) override_caches(trial, *options.caches);
  std::optional<EventPlan> events;
  if (options.counters) events = plan_events(options.counter_table);
  Profile roofs = machine();
  if (options.caches) override_caches(roofs.devices.front().caches, *options.caches);
  return Recorder(options, input, std::move(command), std::move(roofs), std::move(events),
                  gpu_roofs)
      .run();
}

}  // namespace rafter::record
