// Why the translator did not count all of a program, and what that leaves unknown.
#pragma once

#include <optional>
#include <set>

#include "record/attribution/attribution.h"
#include "record/launch/command.h"
#include "wire/arena.h"

namespace rafter::record {

// Nothing if the translator can start the program.
std::optional<Warning> why_untranslatable(const Command& command);

// Nothing if it counted all.
std::optional<Warning> why_incomplete(const wire::ArenaHead& head);

// Makes the counts unknown in the total, and in each function that a sample found `uncounted`.
void forget_incomplete(const std::set<symbols::CodeAddress>& uncounted, Attribution& attribution);
void forget_counts(Kernel& kernel);

}  // namespace rafter::record
