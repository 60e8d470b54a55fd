// A module's global and static variables.
#pragma once

#include <cstdint>
#include <map>

#include "symbols/elf_file.h"

namespace rafter::symbols {

class Variables {
 public:
  struct Variable {
    const char* symbol = "";  // it lasts as long as the file
    std::uint64_t size = 0;
  };

  explicit Variables(const ElfFile& file);

  // `address` is one that the file was linked for. Null if no symbol covers it.
  const Variable* at(std::uint64_t address) const;

 private:
  std::map<std::uint64_t, Variable> by_address_;
};

}  // namespace rafter::symbols
