// A profile in the formats of other tools.
#pragma once

#include <filesystem>

#include "report/report.h"

namespace rafter::report {

// One line per call path, "outer;inner AMOUNT", as flame graph tools read them. `measure` is
// "seconds", which gives microseconds, "instructions", "flops" or a level.
std::string folded_stacks(const Profile& profile, const std::string& measure);

std::string pprof(const Profile& profile);
std::string callgrind(const Profile& profile);

// The timeline as JSON trace events.
std::string trace(const Profile& profile);

// All advice, as a compiler gives its warnings, and as SARIF with paths relative to `root`.
std::string advice_lines(const Profile& profile);
std::string sarif(const Profile& profile, const std::filesystem::path& root);

}  // namespace rafter::report
