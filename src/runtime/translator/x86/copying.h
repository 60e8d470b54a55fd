// Writes one of the program's instructions, with what records and counts it.
#pragma once

#include "runtime/translator/x86/counters.h"
#include "runtime/translator/x86/recorder.h"

namespace rafter::runtime {

// Before the step, in a translation that traces or follows.
void record_step(Output& out, const Step& step, Recorder& recorder);
// For a step that transfers no control.
void emit_step(Output& out, const Step& step, UnitCounter& unit_counter);

}  // namespace rafter::runtime
