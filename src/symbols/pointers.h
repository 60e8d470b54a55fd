// Finds, by their types, the variables of a running program that point into some stretch of memory.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "symbols/module.h"

namespace rafter::symbols {

struct NamedPointer {
  std::string name;  // "model.layers.weights", without indices
  int index = 0;     // among those of its name
  std::uint64_t value = 0;
};

class PointerSearch {
 public:
  PointerSearch(ReadWord read, std::function<bool(std::uint64_t)> is_wanted)
      : read_(std::move(read)), is_wanted_(std::move(is_wanted)) {}

  // Looks at one frame's variables and at those of its source file, and through them at the
  // structures that they lead to. The instruction at `offset` is at `address` in the program.
  void search_frame(Module& module, std::uint64_t offset, std::uint64_t address,
                    const Registers& registers);

  std::vector<NamedPointer> found;  // in the order of the search

 private:
  struct Running;
  using Pointers = std::vector<NamedPointer>;

  void search_scope(Dwarf_Die scope, const Running& frame);
  void search_variable(Dwarf_Die variable, const Running& frame);
  // The names of these are what follows that of the variable.
  Pointers in_object(Dwarf_Die type, std::uint64_t address, int depth);
  Pointers in_members(Dwarf_Die type, std::uint64_t address, int depth);
  Pointers in_elements(Dwarf_Die type, std::uint64_t address, std::uint64_t most, int depth);
  Pointers behind(Dwarf_Die pointer, std::uint64_t value, int depth);

  ReadWord read_;
  std::function<bool(std::uint64_t)> is_wanted_;
  std::set<const void*> units_;
  std::set<std::uint64_t> seen_;  // where pointers lie
  int steps_left_ = 20'000;
};

}  // namespace rafter::symbols
