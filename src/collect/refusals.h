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

// As in "it started CUDA", of a head that has a refusal.
std::string cause_of_refusal(const wire::ArenaHead& head);

}  // namespace rafter::collect
