// What follows from the way in which a run ended: warnings, and whether another may follow.
#pragma once

#include <optional>
#include <string>

#include "record/launch/channels.h"
#include "record/launch/process.h"
#include "record/launch/streams.h"
#include "record/session.h"

namespace rafter::record {

// Of a stop that the program handled, and of the processes that it left behind.
void warn_of_first_ending(Session& session, const Ending& ending);

// Why a second run could do harm or other work, as in "it read from the terminal".
std::optional<std::string> obstacle_to_repeating(const Ending& first, const Input& input,
                                                 const Channels& channels);

// Nothing if a hidden run came to its own end.
std::optional<Warning> warning_of_cut(const SignalRelay& signals, const Ending& hidden);

}  // namespace rafter::record
