// The account of a row's time, in words.
#pragma once

#include <string>

#include "analysis/findings.h"

namespace rafter::report {

// "branches 41%, instructions 33%": the largest that fit in `width`, or "-" without an account.
std::string causes_of(const analysis::Judged& judged, std::size_t width);

// Which part of the core is full in the hot rows that their instructions hold back. May be empty.
std::string full_units_line(const analysis::Findings& findings);

// How the account of `after` differs most from that of `before`, as a sentence. May be empty.
std::string changed_cause(const analysis::Judged& before, const analysis::Judged& after);

}  // namespace rafter::report
