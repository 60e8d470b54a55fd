// Each verb is defined in the file of its name.
#pragma once

#include "cli/verb.h"

namespace rafter::cli {

// Weak until every verb has landed.
[[gnu::weak]] Verb record_verb();
[[gnu::weak]] Verb report_verb();
[[gnu::weak]] Verb machine_verb();
[[gnu::weak]] Verb doctor_verb();

}  // namespace rafter::cli
