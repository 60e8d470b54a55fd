// The loop statements of a source file, told by its indentation. Lines are numbered from 1.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace rafter::attribute {

// The first lines of those that hold `line`, from the outermost in. A loop holds its own first and
// last lines.
std::vector<int> loops_around(std::span<const std::string> source, int line);

// Whether the line is one for the preprocessor, or a Fortran comment.
bool is_directive(std::span<const std::string> source, int line);

// Whether a directive of OpenMP or OpenACC stands before the statement at `line`.
bool is_shared_by_threads(std::span<const std::string> source, int line);

}  // namespace rafter::attribute
