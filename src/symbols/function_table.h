// How a module's code divides into functions. Every address is an offset in the module's file.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "symbols/code_address.h"
#include "symbols/elf_file.h"

namespace rafter::symbols {

// All that a compiler made of one source function.
struct Function {
  std::string_view symbol;  // mangled; empty if it has none
  bool is_import_stub = false;
  std::vector<Range> code;             // ascending
  std::vector<std::uint64_t> entries;  // where a call of the source function arrives
};

class FunctionTable {
 public:
  // `debug_file` may be null. Both files outlive the table.
  FunctionTable(const ElfFile& file, const ElfFile* debug_file);

  // Splits code that has neither a sized symbol nor an unwind entry.
  void add_call_target(std::uint64_t offset) { loose_starts_.insert(offset); }

  // The result lasts as long as the table.
  const Function& at(std::uint64_t offset);

  // The symbol that the instruction at `offset` reaches through the global offset table, or "".
  std::string_view import_used_at(std::uint64_t offset) const;

 private:
  struct Span {
    std::uint64_t end;
    Function* function;
  };

  void read_imports();
  void read_symbols(const ElfFile& source);
  void read_stubs();
  void read_unwind_entries();
  const Span* span_at(std::uint64_t offset) const;
  bool claim(Range range, Function& function);

  const ElfFile& file_;
  std::deque<Function> functions_;
  std::map<std::uint64_t, Span> spans_;  // by their beginnings; they do not overlap
  std::set<std::uint64_t> loose_starts_;
  std::map<Range, Function> loose_functions_;
  std::unordered_map<std::uint64_t, std::string_view> labels_;
  std::unordered_map<std::uint64_t, std::string_view> imports_;  // by the slot's linked address
};

}  // namespace rafter::symbols
