#pragma once

#include "analysis/advice/advice.h"

namespace rafter::analysis {

// On the time in which a GPU does not compute.
void advise_on_steps(const Profile& profile, const Findings& findings, std::vector<Advice>& found);

// On what its operators ask of it.
void advise_on_operators(const Profile& profile, const Findings& findings,
                         std::vector<Advice>& found);

}  // namespace rafter::analysis
