// Why the translator did not count all of a program.
#pragma once

#include <optional>

#include "launch/command.h"
#include "model/profile.h"
#include "wire/arena.h"

namespace rafter::collect {

// Nothing if the translator can start the program.
std::optional<Warning> why_untranslatable(const launch::Command& command);

// Nothing if it counted all.
std::optional<Warning> why_incomplete(const wire::ArenaHead& head);

}  // namespace rafter::collect
