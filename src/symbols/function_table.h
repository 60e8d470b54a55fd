// How a module's code divides into functions: by its symbols, then by its stubs and unwind entries,
// then by the calls that were seen. Every address is an offset in the module's file. A function is
// made when it is first asked for.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "symbols/code_address.h"
#include "symbols/elf_file.h"
#include "symbols/symbol_table.h"

namespace rafter::symbols {

// All that a compiler made of one source function.
struct Function {
  std::string_view symbol;  // mangled; empty if it has none
  bool is_import_stub = false;
  std::vector<Range> code;             // ascending
  std::vector<std::uint64_t> entries;  // where a call of the source function arrives

  // Empty if it has no code there.
  Range range_at(std::uint64_t offset) const;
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
  std::string_view import_used_at(std::uint64_t offset);

 private:
  // A stub, or an unwind entry.
  struct Span {
    Range range;
    bool is_stub = false;
    const Function* function = nullptr;
  };

  const Function& function_of(std::uint32_t symbol);
  const Function& function_of(Span& span);
  const Function& loose_function_at(std::uint64_t offset, Range gap);
  std::vector<Span>& spans();
  std::string_view label_at(std::uint64_t offset) const;

  const ElfFile& file_;
  SymbolTable symbols_;
  std::deque<Function> functions_;
  std::vector<Function*> by_symbol_;
  std::optional<std::vector<Span>>
      spans_;  // they ascend, and overlap neither each other nor symbols
  std::set<std::uint64_t> loose_starts_;
  std::map<Range, Function> loose_functions_;
  // By the slot's linked address.
  std::optional<std::unordered_map<std::uint64_t, const char*>> imports_;
};

}  // namespace rafter::symbols
