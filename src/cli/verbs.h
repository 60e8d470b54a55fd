// Each verb is defined in the file of its name.
#pragma once

#include "cli/verb.h"

namespace rafter::cli {

Verb record_verb();
Verb snapshot_verb();
Verb report_verb();
Verb view_verb();
Verb machine_verb();
Verb import_verb();
Verb sweep_verb();
Verb compare_verb();
Verb merge_verb();
Verb query_verb();
Verb doctor_verb();

}  // namespace rafter::cli
