// Reads from source text what an allocation is for. It knows C, C++, Fortran and Python well enough
// for that, and gives no name where it is in doubt.
#pragma once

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
};

SourceName name_at(const SourcePlace& place);

}  // namespace rafter::attribute
