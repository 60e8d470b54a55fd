#include "launch/runs.h"

#include <fmt/format.h>
#include <utility>
#include "base/signals.h"
#include "base/text.h"

namespace rafter::launch {
namespace {

// Of a stop that the program handled, and of the processes that it left behind.
std::vector<Warning> warnings_of_first(const SignalRelay& signals, const Ending& ending) {
  std::vector<Warning> warnings;
  if (const auto signal = signals.interruption(); signal && !ending.signal) {
    warnings.push_back(
        {"incomplete", fmt::format("The run is incomplete: {} asked the program to stop. "
                                   "The figures are of what it did until it ended.",
                                   signal_text(*signal))});
  }
  if (ending.outlived.empty()) return warnings;
  const bool is_one = ending.outlived.size() == 1;
  warnings.push_back(
      {"process-outlived",
       fmt::format("{} outlived the program ({}), so the profile is incomplete: it ends a second "
                   "after the program did. Keep the work in the foreground, or wait for it.",
                   is_one ? "A process" : fmt::format("{} processes", ending.outlived.size()),
                   listed(ending.outlived))});
  return warnings;
}

// Why a second run could do harm or other work, as in "it read from the terminal".
std::optional<std::string> obstacle_to_repeating(const Ending& first, const Input& input,
                                                 const Channels& channels) {
  if (first.signal) return signal_text(*first.signal) + " ended it";
  if (!first.outlived.empty()) return "it left a process behind";
  if (!input.can_repeat()) return "it read more from a pipe than Rafter can keep";
  return channels.used();
}

// Nothing if a hidden run came to its own end.
std::optional<Warning> warning_of_cut(const SignalRelay& signals, const Ending& hidden) {
  std::string cause;
  if (hidden.was_stuck) {
    cause = "it waited for input that did not come, so Rafter ended it and has no counts of it";
  } else if (const auto signal = signals.latest() ? signals.latest() : hidden.signal) {
    cause = "it got " + signal_text(*signal);
  } else if (!hidden.outlived.empty()) {
    cause = fmt::format("Rafter ended what it left behind ({})", listed(hidden.outlived));
  } else {
    return std::nullopt;
  }
  return Warning{"pass-cut",
                 fmt::format("The hidden pass was cut short: {}. Files that the program writes may "
                             "now be incomplete. Record it again, without --twice.",
                             cause)};
}

}  // namespace

Runs::Runs(const std::vector<std::string>& words, bool may_repeat) : input_(may_repeat) {
  if (may_repeat) channels_.emplace(words);
  command_ = find_command(words);
}

Start Runs::begin() {
  if (!signals_) signals_.emplace();
  current_input_ = input_.begin_pass();
  // No wait of the first run was longer than that run.
  const auto patience =
      passes_.empty() ? std::nullopt : std::optional(2 + 1.5 * passes_.front().seconds);
  return {command_, {.input = current_input_.get(), .patience = patience}, *signals_};
}

bool Runs::end(PassKind kind, const Ending& ending) {
  input_.end_pass();
  current_input_ = Descriptor();
  if (passes_.empty()) {
    fatal_signal_ = ending.signal;
    warnings_ = warnings_of_first(*signals_, ending);
    if (channels_) obstacle_ = obstacle_to_repeating(ending, input_, *channels_);
  } else {
    fatal_signal_ = signals_->interruption();
    if (const auto warning = warning_of_cut(*signals_, ending)) {
      add_warning(warnings_, *warning);
      is_over_ = true;
    }
  }
  passes_.push_back({kind, ending.end - ending.start});
  return signals_->latest() || ending.was_stuck || !ending.outlived.empty();
}

bool Runs::may_repeat(bool has_counts) {
  signals_->relay(std::nullopt);
  if (const auto signal = signals_->latest(); signal && !obstacle_)
    obstacle_ = "it was sent " + signal_text(*signal);
  if (obstacle_ && !std::exchange(is_over_, true) && !has_counts) {
    warnings_.push_back(
        {"not-counted", fmt::format("FLOPs and bytes are unknown. The program was not run again, "
                                    "because {}. Record it without --twice.",
                                    *obstacle_)});
  }
  return !is_over_;
}

void Runs::describe(Profile& profile) const {
  profile.run.passes = passes_;
  if (signals_->interruption()) profile.run.complete = false;
  profile.warnings.insert(profile.warnings.begin(), warnings_.begin(), warnings_.end());
}

}  // namespace rafter::launch
