// A module's DWARF. A compilation unit is read when an address in it is first asked about.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "symbols/elf_file.h"
#include "symbols/frame.h"

namespace rafter::symbols {

class DebugInfo {
 public:
  explicit DebugInfo(const ElfFile& file);
  DebugInfo(const DebugInfo&) = delete;
  ~DebugInfo();

  // At a linked address: the function, then each function inlined there. Empty if unknown. The
  // first has a name only where it is better than the symbol's.
  std::vector<Frame> frames_at(std::uint64_t address);
  // Likewise their entries, after that of their unit.
  std::vector<Dwarf_Die> entries_at(std::uint64_t address);
  // Whether a .dwo file was not found. Its code then has lines, but nothing seems inlined.
  bool lacks_split_units() const;
  bool is_empty() const { return spans_.empty(); }
  // The compiler of the code there, with any flags that it recorded. Empty if unknown.
  std::string producer_at(std::uint64_t address);

 private:
  class Unit;
  Unit* unit_at(std::uint64_t address) const;

  struct Span {
    std::uint64_t end;
    Unit* unit;
  };

  Descriptor descriptor_;  // by which libdw finds the files beside it
  Dwarf* dwarf_;
  std::vector<std::unique_ptr<Unit>> units_;
  std::map<std::uint64_t, Span> spans_;
};

}  // namespace rafter::symbols
