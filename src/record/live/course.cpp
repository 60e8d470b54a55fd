#include "record/live/course.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/units.h"
#include "launch/family.h"
#include "machine/memory_limit.h"
#include "record/live/copy.h"
#include "record/live/window.h"

namespace rafter::record {
namespace {

using launch::monotonic_seconds;

// From the start of one checkpoint, which took `spent`, to that of the next. They come thickly at
// first, when the job's length is not known, but seldom enough to leave the job its CPUs.
double seconds_to_checkpoint(double elapsed, double spent, std::optional<double> asked) {
  constexpr double first = 4;
  constexpr double longest = 60;
  constexpr double rest_after_work = 25;
  return asked.value_or(std::clamp(std::max(elapsed, rest_after_work * spent), first, longest));
}

// A copy grows to some times the size of Rafter itself, and all the ranks of a node make theirs at
// once. That must not get the job killed for want of memory.
bool has_room_for_copy(const launch::Options& options) {
  constexpr double growth = 4;
  constexpr double least_bytes = 200e6;
  const double own = 1024.0 * static_cast<double>(launch::status_number(getpid(), "VmRSS"));
  return static_cast<double>(machine::spare_memory_bytes()) >
         std::max(least_bytes, growth * own) *
             (options.placement ? options.placement->neighbours : 1);
}

class Course {
 public:
  Course(collect::LivePass& pass, const launch::Options& options, Desk& desk,
         const Interim& interim)
      : pass_(pass), target_(pass.target()), options_(options), desk_(desk), interim_(interim) {}

  launch::Ending run() {
    const auto skip = options_.skip > 0 ? options_.skip : std::nullopt;
    if (skip) pass_.await_window();
    start_ = target_.start();
    WindowClock& window = window_.emplace(pass_, start_, skip, options_.duration);
    while (!target_.await_end(0.01) && !window.closed()) {
      if (target_.is_dismissed() || pass_.has_lost_target()) window.close();
      if (window.closed()) break;
      pass_.collect();
      tend_snapshots();
      tend_checkpoints();
    }
    window.stop();
    checkpoint_.reset();
    if (snapshot_) deliver_snapshot();
    return ending_at(window.closed());
  }

  bool has_opened() const { return window_->opened().has_value(); }

 private:
  // Of what is kept. Without a `time`, the run is over.
  launch::Ending ending_at(std::optional<double> time) const {
    launch::Ending ending = target_.ending();
    if (time && *time < ending.end)
      ending = {.has_status = false,
                .start = start_,
                .end = *time,
                .age = ending.age,
                .usage = ending.usage};
    if (options_.skip || options_.duration || reset_at_ || !ending.has_status)
      ending.kept_from =
          std::min(reset_at_.value_or(window_->opened().value_or(ending.end)), ending.end);
    return ending;
  }

  void make_copy(std::optional<Copy>& copy, const char* warning, bool resets) {
    // Whatever has come during the first, which may have had symbols to read.
    pass_.collect();
    pass_.collect();
    const double now = monotonic_seconds();
    if (resets) pass_.end_stretch();
    const std::function<void()> become_copy = pass_.prepare_copy();
    const launch::Ending ending = ending_at(now);
    const std::string text =
        fmt::format("This is a {} after {}, when the program was still running.", warning,
                    format_seconds(ending.age + now - start_));
    copy.emplace([&](const std::string& file) {
      become_copy();
      interim_.write(pass_.finish(ending), {warning, text}, file);
    });
    if (resets) pass_.restart(reset_at_.emplace(now));
  }

  void deliver_snapshot() {
    try {
      desk_.answer(snapshot_->result());
    } catch (const Error& error) {
      desk_.refuse(error);
    }
    snapshot_.reset();
  }

  void tend_snapshots() {
    if (snapshot_ && snapshot_->is_done()) deliver_snapshot();
    const auto request = snapshot_ ? std::nullopt : desk_.next();
    if (!request) return;
    try {
      if (!has_opened())
        throw Error(ExitStatus::bad_input, "nothing is recorded yet",
                    "wait until the time to --skip is over");
      make_copy(snapshot_, "snapshot", request->resets != 0);
    } catch (const Error& error) {
      desk_.refuse(error);
    }
  }

  void plan_checkpoint(double spent) {
    checkpoint_due_ = checkpoint_began_ +
                      seconds_to_checkpoint(checkpoint_began_, spent, options_.checkpoint_seconds);
  }

  // One that fails is only missed: the next may succeed, and the end of the run reports its own
  // failure.
  void tend_checkpoints() {
    if (!interim_.keep_checkpoint || options_.checkpoint_seconds == 0 || options_.counters ||
        !has_opened())
      return;
    const double elapsed = monotonic_seconds() - *window_->opened();
    try {
      if (checkpoint_ && checkpoint_->is_done()) {
        plan_checkpoint(elapsed - checkpoint_began_);
        interim_.keep_checkpoint(checkpoint_->result());
        checkpoint_.reset();
      } else if (!checkpoint_ && elapsed >= checkpoint_due_) {
        checkpoint_began_ = elapsed;
        plan_checkpoint(0);
        if (!has_room_for_copy(options_)) return;
        make_copy(checkpoint_, "checkpoint", false);
        checkpoint_->give_way();
      }
    } catch (const Error&) {
      checkpoint_.reset();
    }
  }

  collect::LivePass& pass_;
  launch::Target& target_;
  const launch::Options& options_;
  Desk& desk_;
  const Interim& interim_;
  double start_ = 0;
  std::optional<WindowClock> window_;
  std::optional<double> reset_at_;
  std::optional<Copy> snapshot_;
  std::optional<Copy> checkpoint_;
  double checkpoint_began_ = 0;
  double checkpoint_due_ = seconds_to_checkpoint(0, 0, options_.checkpoint_seconds);
};

}  // namespace

collect::Observations follow(collect::LivePass& pass, const launch::Options& options,
                             std::optional<Desk>& desk, const Interim& interim) {
  Course course(pass, options, *desk, interim);
  const launch::Ending ending = course.run();
  desk.reset();
  collect::Observations seen = pass.finish(ending);
  if (!course.has_opened()) {
    seen.registry.warn(
        {"nothing-selected",
         "The profile is empty: the recording ended within the time to --skip. Skip less."});
  }
  return seen;
}

}  // namespace rafter::record
