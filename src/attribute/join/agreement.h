// Whether one pass's counts may be divided by another's seconds.
//
// A program that times itself does less work when it is slowed. Its sign is a hot function whose
// seconds did not grow in the traffic pass. Fixed work can look the same, so the proof is a third
// pass, at another speed, that counts a different amount of work.
#pragma once

#include <functional>
#include <optional>
#include "model/profile.h"

namespace rafter::attribute {

// Gives the profile of a third pass, if one can be had.
using Recount = std::function<std::optional<Profile>()>;

// Takes the rate from the kernels that it `concerns`, and from every region, which may hold them.
void disagree(Profile& profile, const std::string& reason,
              const std::function<bool(const Kernel&)>& concerns);

// Takes away all rates unless both runs came to the same end.
void check_endings(Profile& joined, const Run& earlier, const Run& later);

// Of a time pass and a traffic pass that `joined` holds.
void check_work(Profile& joined, bool may_read_clock, const Recount& recount);

}  // namespace rafter::attribute
