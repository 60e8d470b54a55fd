// Gives the blocks of generated code that has a name their addresses in symbols::jit_module. Other
// code may have lain at the same place; that stays part of symbols::generated_code.
#pragma once

#include <unordered_map>

#include "collect/counting/tally.h"
#include "symbols/catalog.h"

namespace rafter::collect {

class JitBlocks {
 public:
  explicit JitBlocks(symbols::JitCode& code) : code_(code) {}

  // Takes the names in a process's log and files, and lets its latest code have each address. With
  // `names_late`, code that has no name yet gets addresses too.
  void begin_process(int process, std::span<const LoggedBlock> log, bool names_late);

  // In the process that was begun last. Nothing if it stays as it is.
  std::optional<std::uint64_t> offset_of(const LoggedBlock& block);

 private:
  symbols::JitCode& code_;
  int process_ = 0;
  bool names_late_ = false;
  std::unordered_map<std::uint64_t, const Shape*> shapes_;  // by offset
};

}  // namespace rafter::collect
