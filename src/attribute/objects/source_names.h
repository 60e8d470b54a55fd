// Reads from source text what an allocation is for. It knows C, C++, Fortran and Python well enough
// for that, and gives no name where it is in doubt.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace rafter::attribute {

struct SourcePlace {
  std::span<const std::string> lines;  // of the file
  int line = 0;
  int column = 0;         // 0 if unknown
  int function_line = 0;  // where the function begins; 0 if unknown
  int ordinal = 0;        // of this allocation, among those that the line has made
};

struct SourceName {
  std::string name;       // "a", "grid.cells"; empty if the text gives none
  bool is_local = false;  // the function declares it, so it is no member
  bool escapes = false;   // the function hands it to its caller, who has the better name
  // Of the variable that it is, or is a member of.
  bool is_in_returned = false;
  std::optional<int> parameter;  // its position, if it points or refers to the caller's
};

SourceName name_at(const SourcePlace& place);

// The variable that the call of `function` there passes in that position.
SourceName argument_at(const SourcePlace& place, std::string_view function, int position);

}  // namespace rafter::attribute
