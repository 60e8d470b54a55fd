#include "record/record.h"

#include <fmt/format.h>

#include <csignal>
#include <utility>

#include "attribute/assembly.h"
#include "attribute/join/passes.h"
#include "attribute/naming/rows.h"
#include "base/terminal.h"
#include "collect/counting/geometry.h"
#include "collect/gpu/watch.h"
#include "collect/gpu/work_pass.h"
#include "collect/refusals.h"
#include "collect/time_pass.h"
#include "collect/translated_pass.h"
#include "launch/runs.h"
#include "launch/shared_memory.h"
#include "model/names.h"

namespace rafter::record {
namespace {

Warning not_counted(const Error& error) {
  return {"not-counted",
          fmt::format("FLOPs and bytes are unknown: {}; {}.", error.what(), error.hint())};
}

Warning gpu_not_counted(const launch::Options& options) {
  return {"gpu-not-counted",
          fmt::format(
              "No counter saw the GPU's kernels. To measure their FLOPs, bytes and variables "
              "takes a second run, under Nsight Compute: {}.",
              options.placement ? "run another job with '--pass gpu', and merge the files of both"
                                : "record with --twice")};
}

class Recorder {
 public:
  Recorder(const launch::Options& options, launch::Runs& runs, Profile machine,
           std::optional<collect::EventPlan> events, std::optional<Desk>& desk,
           const Services& services)
      : options_(options),
        runs_(runs),
        machine_(std::move(machine)),
        events_(std::move(events)),
        desk_(desk),
        services_(services),
        settings_(collect::settings_for(options, machine_.devices.front())) {
    if (const auto file = symbols::ElfFile::open(runs.command().path))
      machine_.job.program_build = file->build_id();
  }

  Outcome record() {
    const bool counts =
        !options_.counters && options_.pass.value_or(PassKind::traffic) == PassKind::traffic;
    if (const auto obstacle = counts ? collect::why_untranslatable(runs_.command()) : std::nullopt)
      cannot_translate(*obstacle);
    while (const std::optional<launch::Step> step = launch::next_step(options_, progress())) {
      if (!(step->is_hidden ? repeat(*step) : run_first(*step))) break;
    }
    const bool runs_on = !first_->ending.has_status;
    if (runs_on && options_.stop) launch::stop(first_pass_->target());
    Profile profile = joined();
    runs_.describe(profile);
    for (const Warning& warning : warnings_) add_warning(profile.warnings, warning);
    if (was_stopped_) profile.run.complete = false;
    services_.keep(profile);
    if (runs_on) return await_rest(profile);
    return {was_stopped_ ? static_cast<int>(ExitStatus::own_failure) : *profile.run.exit_status,
            runs_.fatal_signal()};
  }

 private:
  // After the window. How a server is shut down then says nothing about it, but a failure does.
  Outcome await_rest(Profile& profile) {
    launch::Target& program = first_pass_->target();
    while (!program.await_end(1)) continue;
    if (options_.stop) return {};
    const launch::Ending ending = program.ending();
    if (std::ranges::count(std::array{SIGINT, SIGTERM, SIGHUP, SIGKILL}, ending.signal) == 0) {
      profile.run.exit_status = ending.status;
      profile.run.signal = ending.signal;
      profile.run.complete = profile.run.complete && !ending.signal;
      profile.run.passes.front().seconds = ending.end - ending.start;
      services_.amend(profile);
    }
    return {ending.status, ending.signal};
  }

  launch::Progress progress() const {
    launch::Progress progress{.is_translatable = is_translatable_,
                              .has_times = first_ && first_->times,
                              .has_counts = traffic_.has_value(),
                              .has_gpu_kernels = first_ && !first_->gpu.devices.empty()};
    for (const Pass& pass : runs_.passes()) progress.done.push_back(pass.kind);
    return progress;
  }

  void cannot_translate(Warning why) {
    is_translatable_ = false;
    warnings_.push_back(std::move(why));
  }

  collect::Observations observe(const launch::Step& step, const launch::Start& start) {
    collect::Registry registry(catalog_, options_);
    if (step.kind != PassKind::gpu) {
      std::unique_ptr<collect::LivePass> pass =
          step.kind == PassKind::time || step.kind == PassKind::counters
              ? collect::time_pass(start, std::move(registry), options_.sampler, events_)
              : collect::translated_pass(start, std::move(registry),
                                         {options_, step, settings_, machine_.devices.front(),
                                          traffic_ ? &*traffic_->counts : nullptr});
      if (step.is_hidden) return collect::observe_whole(*pass);
      collect::Observations seen =
          follow(*pass, options_, desk_, interim_for(step.kind, options_, machine_, services_));
      if (!seen.ending.has_status) first_pass_ = std::move(pass);
      return seen;
    }
    desk_.reset();
    const collect::WorkPass pass = collect::run_work_pass_alone(start);
    return {.registry = std::move(registry),
            .ending = *pass.ending,
            .gpu = collect::activity_of(pass.measured),
            .measured = pass.measured};
  }

  bool run_first(const launch::Step& step) {
    try {
      first_.emplace(observe(step, runs_.begin()));
    } catch (const launch::NoSharedMemory& error) {
      // That memory is made before the program starts, so a native run will still be its only one.
      if (step.tracing != wire::Tracing::in_bursts) throw;
      cannot_translate(not_counted(error));
      return true;
    }
    runs_.end(step.kind, first_->ending);
    was_stopped_ = first_->was_stopped && !first_->ending.signal;
    if (was_stopped_)
      say("the translator could not run the program to its end; '--pass time' does without it");
    if (!first_->gpu.devices.empty() && !options_.twice && !options_.pass)
      warnings_.push_back(gpu_not_counted(options_));
    return true;
  }

  // Returns whether another pass may follow.
  bool repeat(const launch::Step& step) {
    if (!runs_.may_repeat(traffic_.has_value())) return false;
    try {
      return step.kind == PassKind::gpu ? measure_gpu() : count_hidden(step);
    } catch (const Error& error) {
      warnings_.push_back(not_counted(error));
      return false;
    }
  }

  bool measure_gpu() {
    collect::WorkPass pass = collect::run_work_pass(runs_.begin(), first_->gpu);
    if (pass.ending) runs_.end(PassKind::gpu, *pass.ending);
    if (!pass.measured.all.empty()) gpu_status_ = pass.ending->status;
    first_->measured = std::move(pass.measured);
    return false;
  }

  bool count_hidden(const launch::Step& step) {
    show_progress(
        fmt::format("rafter: {} pass, with the program's output hidden", name_of(step.kind)));
    launch::HiddenOutput output;
    launch::Start start = runs_.begin();
    start.streams.output = output.descriptor();
    collect::Observations seen = observe(step, start);
    const bool was_cut = runs_.end(step.kind, seen.ending);
    show_progress("");
    const std::string tail = output.finish();
    if (seen.ending.status != first_->ending.status && !was_cut && !seen.was_stopped) {
      say(fmt::format("the {} pass ended with status {}, not {}{}", name_of(step.kind),
                      seen.ending.status, first_->ending.status,
                      tail.empty() ? "" : "; its output ended with:"));
      std::fwrite(tail.data(), 1, tail.size(), stderr);
    }
    if (was_cut || !seen.counts) {
      if (seen.refusal) warnings_.push_back(*seen.refusal);
      return false;
    }
    if (step.is_timed) {
      take_times_from(std::move(seen));
    } else {
      (step.kind == PassKind::traffic ? traffic_ : recount_).emplace(std::move(seen));
    }
    return true;
  }

  void take_times_from(collect::Observations counted) {
    first_.emplace(collect::Observations{std::move(counted.registry),
                                         launch::Ending(first_->ending), std::move(counted.times)});
    warnings_.push_back(
        {"times-from-count-pass",
         "Times are a little too long: they come from a count pass, because perf events are "
         "refused here and the sampler cannot enter a static program. Link it dynamically."});
  }

  Profile profile_from(collect::Observations& seen, PassKind kind) {
    const Pass pass{kind, seen.ending.end - seen.ending.start};
    return attribute::profile_of(std::move(seen), pass, options_, machine_,
                                 first_pass_ ? services_.cached_gpu_roofs : services_.gpu_roofs);
  }

  Profile joined() {
    Profile first = profile_from(*first_, runs_.passes().front().kind);
    if (gpu_status_) attribute::check_endings(first, first.run, {.exit_status = gpu_status_});
    if (!traffic_) {
      if (options_.twice) first.pieces.clear();
      if (options_.twice) attribute::name_rows(first);
      return first;
    }
    if (recount_) traffic_->windows = std::exchange(recount_->windows, {});
    Profile traffic = profile_from(*traffic_, PassKind::traffic);
    return attribute::join_passes(std::move(first), std::move(traffic),
                                  [&]() -> std::optional<Profile> {
                                    if (!recount_) repeat(launch::recount);
                                    if (!recount_) return std::nullopt;
                                    return profile_from(*recount_, PassKind::count);
                                  });
  }

  const launch::Options& options_;
  launch::Runs& runs_;
  Profile machine_;
  std::optional<collect::EventPlan> events_;
  std::optional<Desk>& desk_;
  const Services& services_;
  wire::Settings settings_;
  symbols::Catalog catalog_;
  std::vector<Warning> warnings_;
  bool is_translatable_ = true;
  bool was_stopped_ = false;                       // by the translator, in the only run
  std::unique_ptr<collect::LivePass> first_pass_;  // if the program has outlasted its window
  std::optional<collect::Observations> first_;
  // Of hidden runs.
  std::optional<collect::Observations> traffic_;
  std::optional<collect::Observations> recount_;
  std::optional<int> gpu_status_;
};

}  // namespace

Outcome record(const launch::Options& options, const Services& services) {
  launch::Runs runs(options.command, options.twice);
  std::vector<Cache> trial;
  if (options.caches) collect::override_caches(trial, *options.caches);
  std::optional<collect::EventPlan> events;
  if (options.counters) events = collect::plan_events(options.counter_table);
  std::optional<Desk> desk(std::in_place);
  return Recorder(options, runs, services.machine(), std::move(events), desk, services).record();
}

}  // namespace rafter::record
