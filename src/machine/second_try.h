// Roofs from a busy machine are too low, and stand only until they can be measured in peace.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "model/profile.h"

namespace rafter::machine {

inline constexpr const char* noisy_machine = "noisy-machine";  // the id of their warning

bool was_disturbed(const Profile& roofs);

// Whether every allowed CPU is free just now. It takes a twentieth of a second.
bool is_quiet();

// Better roofs, or nothing if these are good or cannot be bettered now. Some machines are never
// steady, so the file `tries` notes each try that failed, and the next waits ever longer.
std::optional<Profile> second_try(const Profile& roofs, const std::filesystem::path& tries,
                                  const std::function<bool()>& quiet,
                                  const std::function<Profile()>& measure);

}  // namespace rafter::machine
