// The symbols of a module's code, by their offsets in its file. A large library has half a million,
// so they are only indexed, and a name is taken apart when it is asked for.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "symbols/code_address.h"
#include "symbols/elf_file.h"

namespace rafter::symbols {

class SymbolTable {
 public:
  struct Symbol {
    Range range;
    const char* name = "";
    int unit = 0;           // numbers the source file of a local symbol; 0 for a global one
    bool is_label = false;  // it may lie inside a function
  };

  // `source` is `file`, or its debug file. Both outlive the table.
  SymbolTable(const ElfFile& file, const ElfFile& source);

  // They ascend and do not overlap. Of several names for one address, only the best is kept.
  std::span<const Symbol> sized() const { return sized_; }
  // Likewise, those without a size.
  std::span<const Symbol> unsized() const { return unsized_; }

  // The indices, ascending, of the sized symbols that may be parts of the same function as that
  // one.
  std::vector<std::uint32_t> relatives_of(std::uint32_t index) const;

 private:
  std::vector<Symbol> sized_;
  std::vector<Symbol> unsized_;
  // Links the sized symbols into rings, each of those whose stems have one hash.
  std::vector<std::uint32_t> next_relative_;
};

// The name of an entry of one of the file's symbol tables.
const char* name_in(const ElfFile& file, const GElf_Shdr& table, const GElf_Sym& symbol);

}  // namespace rafter::symbols
