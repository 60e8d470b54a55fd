#pragma once

#include <cstdint>
#include <string>

namespace rafter::symbols {

// A source function, and a place in it: that of an instruction, or of an inlined call.
struct Frame {
  std::string name;  // of the function, or `module+0xOFFSET`
  std::string file;  // empty, with line 0, if unknown
  int line = 0;
  int column = 0;
  std::string declared_file;
  int declared_line = 0;
  std::uint64_t copy = 0;  // tells apart the places that one function is inlined at
  bool is_users = true;    // as attribute/code/users_code.h finds
};

}  // namespace rafter::symbols
