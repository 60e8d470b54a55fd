#include "record/endings.h"

#include <fmt/format.h>

#include "base/signals.h"
#include "base/text.h"

namespace rafter::record {

void warn_of_first_ending(Session& session, const Ending& ending) {
  if (const auto signal = session.signals.interruption(); signal && !ending.signal) {
    session.warn({"incomplete", fmt::format("The run is incomplete: {} asked the program to stop. "
                                            "The figures are of what it did until it ended.",
                                            signal_text(*signal))});
  }
  if (ending.outlived.empty()) return;
  const bool is_one = ending.outlived.size() == 1;
  session.warn(
      {"process-outlived",
       fmt::format("{} outlived the program ({}), so the profile is incomplete: it ends a second "
                   "after the program did. Keep the work in the foreground, or wait for it.",
                   is_one ? "A process" : fmt::format("{} processes", ending.outlived.size()),
                   listed(ending.outlived))});
}

std::optional<std::string> obstacle_to_repeating(const Ending& first, const Input& input,
                                                 const Channels& channels) {
  if (first.signal) return signal_text(*first.signal) + " ended it";
  if (!first.outlived.empty()) return "it left a process behind";
  if (!input.can_repeat()) return "it read more from a pipe than Rafter can keep";
  return channels.used();
}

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

}  // namespace rafter::record
